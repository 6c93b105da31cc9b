# The native library finds these by name.
-keepclasseswithmembers class org.tensorflow.lite.gpu.* { native <methods>; }
# So do libraries that use the delegate only if the app has it.
-keep class org.tensorflow.lite.gpu.GpuDelegate { public <init>(...); }
