<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="48dp"
    android:height="48dp"
    android:viewportWidth="24"
    android:viewportHeight="24">
  <path android:fillColor="#1565C0" android:pathData="M3,11 L21,4 L14,21 L11,14 Z" />
</vector>
