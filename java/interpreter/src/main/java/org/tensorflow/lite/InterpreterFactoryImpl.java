package org.tensorflow.lite;

import java.io.File;
import java.nio.ByteBuffer;
import org.tensorflow.lite.nnapi.NnApiDelegate;
import org.tensorflow.lite.nnapi.NnApiDelegateImpl;

/** {@link InterpreterApi#create} finds this class by its name. */
final class InterpreterFactoryImpl implements InterpreterFactoryApi {
  @Override
  public InterpreterApi create(File model, InterpreterApi.Options options) {
    return new Interpreter(model, options == null ? null : new Interpreter.Options(options));
  }

  @Override
  public InterpreterApi create(ByteBuffer model, InterpreterApi.Options options) {
    return new Interpreter(model, options == null ? null : new Interpreter.Options(options));
  }

  /** The runtime's path, since libLiteRt.so does not tell its version. */
  @Override
  public String runtimeVersion() {
    return NativeSession.runtime();
  }

  @Override
  public String schemaVersion() {
    return "3";
  }

  @Override
  public NnApiDelegate.PrivateInterface createNnApiDelegateImpl(NnApiDelegate.Options options) {
    return new NnApiDelegateImpl(options);
  }
}
