package org.tensorflow.lite.nnapi;

/** What is behind an {@link NnApiDelegate}. A desktop has no NNAPI, so it takes no op. */
public class NnApiDelegateImpl implements NnApiDelegate.PrivateInterface {
  /** The options have nothing to apply to. */
  public NnApiDelegateImpl(NnApiDelegate.Options options) {}

  /** Returns 0, since there is no native delegate. */
  @Override
  public long getNativeHandle() {
    return 0;
  }

  /** Returns 0, since no call of NNAPI's has failed. */
  @Override
  public int getNnapiErrno() {
    return 0;
  }

  @Override
  public void close() {}
}
