import static org.junit.Assert.assertEquals;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.Intent;
import android.net.Uri;
import android.os.Looper;
import android.view.View;
import android.widget.TextView;
import java.io.File;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.annotation.Config;
import org.robolectric.annotation.GraphicsMode;

/** Uses the app as a person does. It knows only the names that survive shrinking. */
@RunWith(RobolectricTestRunner.class)
@Config(sdk = 35)
@GraphicsMode(GraphicsMode.Mode.NATIVE)
public class ExampleAppTest {
  private Activity app;

  private <T extends View> T view(String name) {
    return app.findViewById(app.getResources().getIdentifier(name, "id", app.getPackageName()));
  }

  /** What the app shows once it has finished with the file. */
  private String choose(String path) throws InterruptedException {
    view("choose").performClick();
    Intent request = shadowOf(app).getNextStartedActivityForResult().intent;
    assertEquals("image/*", request.getType());
    Intent chosen = new Intent().setData(Uri.fromFile(new File(path)));
    shadowOf(app).receiveResult(request, Activity.RESULT_OK, chosen);
    TextView answers = view("answers");
    for (int i = 0; i < 6000 && answers.getText().toString().startsWith("Classifying"); i++) {
      Thread.sleep(20);
      shadowOf(Looper.getMainLooper()).idle();
    }
    return answers.getText().toString();
  }

  @Test
  public void chooseEachFile() throws Exception {
    // As on a phone, an exception on any thread ends the app.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Class<?> main = Class.forName("litejet.example.MainActivity");
    app = Robolectric.buildActivity(main.asSubclass(Activity.class)).setup().get();
    for (String path : System.getProperty("files").split(File.pathSeparator)) {
      System.out.println("shown: " + choose(path).replace("\n", " | "));
    }
  }
}
