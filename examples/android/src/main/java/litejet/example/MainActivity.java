package litejet.example;

import android.app.Activity;
import android.content.Intent;
import android.graphics.Bitmap;
import android.graphics.ImageDecoder;
import android.net.Uri;
import android.os.Bundle;
import android.widget.ImageView;
import android.widget.TextView;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.CompatibilityList;
import org.tensorflow.lite.gpu.GpuDelegate;

/** Classifies a photo of the user's choice on the GPU and on the CPU, and shows both times. */
public final class MainActivity extends Activity {
  private static final int CHOOSE_PHOTO = 1;
  private static final int SHOWN_PIXELS = 512;

  /** Starting a driver and compiling a model take too long for the UI thread. */
  private final ExecutorService worker = Executors.newSingleThreadExecutor();

  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    setContentView(R.layout.main);
    Intent choose = new Intent(Intent.ACTION_GET_CONTENT).setType("image/*");
    findViewById(R.id.choose).setOnClickListener(v -> startActivityForResult(choose, CHOOSE_PHOTO));
  }

  @Override
  protected void onActivityResult(int request, int result, Intent chosen) {
    if (request == CHOOSE_PHOTO && result == RESULT_OK) {
      show(getString(R.string.working));
      worker.execute(() -> show(classify(chosen.getData())));
    }
  }

  @Override
  protected void onDestroy() {
    worker.shutdown();
    super.onDestroy();
  }

  private String classify(Uri file) {
    try {
      Bitmap photo = read(file);
      runOnUiThread(() -> this.<ImageView>findViewById(R.id.photo).setImageBitmap(photo));
      Classifier classifier = new Classifier(getAssets());
      Classifier.Answer onCpu = classifier.classify(photo, new Interpreter.Options());
      return classifyOnGpu(classifier, photo) + "\n" + describe(R.string.cpu, onCpu);
    } catch (IOException | IllegalArgumentException failure) {
      return getString(R.string.failure, failure);
    }
  }

  private String classifyOnGpu(Classifier classifier, Bitmap photo) {
    try (CompatibilityList list = new CompatibilityList()) {
      if (!list.isDelegateSupportedOnThisDevice()) {
        return getString(R.string.no_gpu, list.getReason());
      }
      GpuDelegate.Options options = list.getBestOptionsForThisDevice();
      options.setSerializationParams(getCodeCacheDir().getPath(), "classifier");
      try (GpuDelegate delegate = new GpuDelegate(options)) {
        Interpreter.Options onGpu = new Interpreter.Options().addDelegate(delegate);
        return describe(R.string.gpu, classifier.classify(photo, onGpu));
      } catch (IllegalArgumentException failure) {
        return getString(R.string.no_gpu, failure.getMessage());
      }
    }
  }

  /** Upright, and no larger than the screen needs. */
  private Bitmap read(Uri file) throws IOException {
    return ImageDecoder.decodeBitmap(
        ImageDecoder.createSource(getContentResolver(), file),
        (decoder, info, source) -> {
          int side = Math.min(info.getSize().getWidth(), info.getSize().getHeight());
          decoder.setTargetSampleSize(Math.max(side / SHOWN_PIXELS, 1));
          decoder.setAllocator(ImageDecoder.ALLOCATOR_SOFTWARE);
        });
  }

  private String describe(int processor, Classifier.Answer answer) {
    return getString(R.string.answer, getString(processor), answer.label, answer.milliseconds);
  }

  private void show(String text) {
    runOnUiThread(() -> this.<TextView>findViewById(R.id.answers).setText(text));
  }
}
