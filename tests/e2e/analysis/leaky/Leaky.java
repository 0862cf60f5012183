package com.example;

import android.app.Activity;
import android.app.Service;
import android.os.Handler;
import android.view.View;
import android.view.inputmethod.InputMethodManager;
import androidx.fragment.app.Fragment;
import androidx.lifecycle.ViewModel;
import androidx.recyclerview.widget.RecyclerView;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import leakcanary.KeyedWeakReference;

/** Dumps its heap into a folder with a leak of each kind, and again with every one fixed. */
public final class Leaky {
    static final List<Runnable> fixes = new ArrayList<>();
    static final List<Object> watches = new ArrayList<>();
    static final ThreadLocal<Object> local = new ThreadLocal<>();
    static final Map<String, Object> sessions = new HashMap<>();
    static final CountDownLatch stop = new CountDownLatch(1);
    static final Home home = new Home();
    static Object button, binder, presenter, soft, weak;

    static final class Bus {
        static final Bus INSTANCE = new Bus();
        final List<Runnable> listeners = new ArrayList<>();
    }

    static final class Home extends Activity {
        final Feed feed = new Feed();
        final RecyclerView list = new RecyclerView(this);
        final InputMethodManager keyboard = InputMethodManager.sInstance;
        Object removedTab, oldTab, banner;
    }

    static final class Feed extends Fragment {
        View title;
    }

    static final class Cart extends Activity {
        final byte[] picture = new byte[1 << 20];
        final Tab tab = new Tab();

        Runnable listener() {
            return () -> picture[0]++;
        }
    }

    static final class Tab extends Fragment {}

    static final class Login extends Activity {}

    static final class Search extends Activity {}

    static final class Splash extends Activity {
        final Runnable timeout = () -> destroy();
    }

    static final class Upload extends Activity {}

    static final class Editor extends Activity {}

    static final class Cached extends Activity {}

    static final class Sync extends Service {
        final class Binder {
            final Sync service = Sync.this;
        }
    }

    static final class Profile extends ViewModel {}

    static final class Presenter {}

    static final class Worker extends Thread {
        volatile Object screen;

        @Override
        public void run() {
            try {
                stop.await();
            } catch (InterruptedException stopped) {
                screen = null;
            }
        }
    }

    static <T extends Activity> T destroyed(T activity) {
        activity.destroy();
        return activity;
    }

    static View shownOnce(View view) {
        view.attach();
        view.detach();
        return view;
    }

    static void leakActivities() {
        for (int i = 0; i < 3; i++) {
            Cart cart = destroyed(new Cart());
            cart.tab.destroy();
            Bus.INSTANCE.listeners.add(cart.listener());
            // A shorter path, which the app cannot break.
            InputMethodManager.sInstance.mCurRootView = cart;
        }
        button = new View(destroyed(new Login()));
        InputMethodManager.sInstance.mServedView = new View(destroyed(new Search()));
        Handler.post(() -> {});
        Handler.post(destroyed(new Splash()).timeout);
        Handler.post(destroyed(new Splash()).timeout);
        Worker started = new Worker();
        started.screen = destroyed(new Upload());
        started.setDaemon(true);
        started.start();
        WeakReference<Worker> handle = new WeakReference<>(started);
        local.set(destroyed(new Editor()));
        fixes.add(
                () -> {
                    Bus.INSTANCE.listeners.clear();
                    InputMethodManager.sInstance.mCurRootView = null;
                    InputMethodManager.sInstance.mServedView = null;
                    Handler.removeAll();
                    handle.get().screen = button = null;
                    local.remove();
                });
    }

    static void leakTheRest() {
        Sync sync = new Sync();
        sync.start();
        binder = sync.new Binder();
        sync.stop();
        Profile profile = new Profile();
        profile.clear();
        sessions.put("profile", profile);
        Tab old = new Tab(), removed = new Tab();
        old.destroy();
        removed.remove();
        home.oldTab = old;
        home.removedTab = removed;
        home.banner = shownOnce(new View(home));
        home.feed.title = shownOnce(new View(home));
        home.feed.title.mParent = shownOnce(new View(home));
        presenter = new Presenter();
        watches.add(new KeyedWeakReference(presenter));
        fixes.add(
                () -> {
                    binder = presenter = home.oldTab = home.removedTab = home.banner = null;
                    home.feed.title = null;
                    sessions.remove("profile");
                });
    }

    /** None of these is a leak. */
    static void keepHealthyObjects() {
        home.feed.attach();
        home.list.attach();
        home.list.mScrap.add(shownOnce(new View(home)));
        new Sync().start();
        sessions.put("unstarted", new Sync());
        sessions.put("fresh", new Tab());
        sessions.put("model", new Profile());
        sessions.put("inflated", new View(home));
        soft = new SoftReference<>(destroyed(new Cached()));
        weak = new WeakReference<>(destroyed(new Cached()));
    }

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean vm =
                ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        keepHealthyObjects();
        leakActivities();
        leakTheRest();
        vm.dumpHeap(args[0] + "/leaky.hprof", true);
        fixes.forEach(Runnable::run);
        vm.dumpHeap(args[0] + "/fixed.hprof", true);
    }
}
