import android.app.Activity;
import java.io.IOException;

/** {@link HeapDump} with a leak whose path is found only after the whole heap has been searched. */
public final class LeakyHeapDump {
    static final ThreadLocal<Activity> SCREEN = ThreadLocal.withInitial(Activity::new);

    public static void main(String[] args) throws IOException {
        SCREEN.get();
        HeapDump.main(args);
    }
}
