/** Keeps a window of small arrays alive, making new ones or reusing the old. */
public class Garbage {
    public static void main(String[] arguments) {
        boolean reuses = arguments[0].equals("fixed");
        byte[][] window = new byte[200_000][];
        for (int i = 0; i < 60_000_000; i++) {
            int at = (int) ((i * 7919L) % window.length);
            if (!reuses || window[at] == null) {
                window[at] = new byte[48];
            }
            window[at][0]++;
        }
    }
}
