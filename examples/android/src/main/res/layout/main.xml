<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="match_parent"
    android:fitsSystemWindows="true"
    android:orientation="vertical">

  <ImageView
      android:id="@+id/photo"
      android:layout_width="match_parent"
      android:layout_height="0dp"
      android:layout_weight="1"
      android:contentDescription="@string/photo" />

  <TextView
      android:id="@+id/answers"
      android:layout_width="match_parent"
      android:layout_height="wrap_content"
      android:padding="16dp"
      android:textAppearance="?android:attr/textAppearanceMedium" />

  <Button
      android:id="@+id/choose"
      android:layout_width="match_parent"
      android:layout_height="wrap_content"
      android:text="@string/choose" />
</LinearLayout>
