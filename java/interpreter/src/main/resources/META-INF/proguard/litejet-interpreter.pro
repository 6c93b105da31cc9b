# Native code and InterpreterApi.create find these by name.
-keep class org.tensorflow.lite.NativeSession { native <methods>; }
-keep class org.tensorflow.lite.Signature { <init>(...); void add(...); }
-keep class org.tensorflow.lite.TensorDetails { <init>(...); }
-keep class org.tensorflow.lite.InterpreterFactoryImpl { <init>(); }
