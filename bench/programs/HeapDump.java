import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Dumps a heap of six objects an entry: {@code java HeapDump.java ENTRIES FILE.hprof}. */
public final class HeapDump {
    static final Map<String, List<Integer>> TABLE = new HashMap<>();

    public static void main(String[] args) throws IOException {
        int entries = Integer.parseInt(args[0]);
        for (int i = 0; i < entries; i++) {
            List<Integer> list = new ArrayList<>();
            list.add(i);
            TABLE.put("key-" + i, list);
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[1], true);
    }
}
