package android.app;

/** Stands in for an Activity that Android has destroyed. */
public final class Activity {
    boolean mDestroyed = true;
}
