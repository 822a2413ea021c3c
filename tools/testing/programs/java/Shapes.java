// SPDX-License-Identifier: GPL-2.0
// Runs Java code of several shapes: java Shapes MILLISECONDS SHAPE...
// Each runs in a thread with its name, for that much CPU time. A line that calls
// a method has that method's name, so the source tells true callers from false.
import java.io.FileInputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.util.zip.Deflater;

public class Shapes {
    static long sum;
    static final byte[] bytes = new byte[1 << 16];

    static long tiny(long n) {
        return n * 31 + (n >> 3);
    }

    static long tree(int depth) {
        if (depth < 2)
            return tiny(depth + sum);
        long left = tree(depth - 1);
        return left + tree(depth - 2);
    }

    static void calls() {
        sum += tree(16);
    }

    interface Step { long step(long n); }
    static class A implements Step { public long step(long n) { return tiny(n); } }
    static class B implements Step { public long step(long n) { return n + 2; } }
    static class C implements Step { public long step(long n) { return n ^ 5; } }
    static final Step[] steps = { new A(), new B(), new C() };

    // With three receivers each call goes through a stub.
    static void virtual() {
        for (int i = 0; i < 3000; i++)
            sum = steps[i % 3].step(sum);
    }

    // The tests keep the JVM from compiling this, so that calls need adapters.
    static long interpreted(long a, long b, long c, long d, long e, long f, long g) {
        long unused1 = 0, unused2 = 0, unused3 = 0;
        return tiny(a + b + c + d + e + f + g);
    }

    static void adapters() {
        for (int i = 0; i < 1000; i++)
            sum += interpreted(i, 2, 3, 4, 5, 6, sum);
    }

    static final MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle target = site.dynamicInvoker();

    static void interpreted(int left) {
        if (left == 0) {
            site.setTarget(MethodHandles.constant(int.class, (int) sum));
            sum += tree(29);
        }
    }

    // Compiled for one target, so it is deoptimized while it waits for its callee.
    static void dependent(int left) throws Throwable {
        sum += (int) target.invokeExact();
        interpreted(left);
    }

    static void deoptimized() throws Throwable {
        for (int left = 100000; left >= 0; left--)
            dependent(left);
    }

    static final RuntimeException failure = new RuntimeException();

    static long fail(int depth) {
        if (depth == 0)
            throw failure;
        return fail(depth - 1) + 1;
    }

    static void exceptions() {
        for (int i = 0; i < 20; i++) {
            try {
                sum += fail(6);
            } catch (RuntimeException expected) {
                sum++;
            }
        }
    }

    static final Object[] objects = new Object[1 << 14];

    // Allocation, GC barriers, and copying by an assembly routine.
    static void garbage() {
        for (int i = 0; i < objects.length; i++)
            objects[i] = new long[4];
        for (int i = 0; i < 100; i++)
            System.arraycopy(bytes, i, bytes, 32768, 30000);
    }

    static final Deflater deflater = new Deflater();

    static void jni() {
        deflater.reset();
        deflater.setInput(bytes);
        deflater.finish();
        sum += deflater.deflate(new byte[4096]);
    }

    static void kernel() throws Exception {
        try (FileInputStream random = new FileInputStream("/dev/urandom")) {
            sum += random.read(bytes);
        }
    }

    static void sleeps() throws Exception {
        Thread.sleep(20);
        calls();
    }

    static long descend(int depth) {
        return depth == 0 ? tree(20) : descend(depth - 1) + 1;
    }

    static void deep() {
        sum += descend(3000);
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    static int copies;

    // Each copy of a class is unloaded, and the next is likely to get its addresses.
    static void unloads() throws Exception {
        String name = "Copy" + (1000 + copies++ % 9000);
        String code = new String(Shapes.class.getResourceAsStream("Copy0000.class").readAllBytes(), "ISO-8859-1");
        Class<?> copy = new Loader().define(code.replace("Copy0000", name).getBytes("ISO-8859-1"));
        var constructor = copy.getDeclaredConstructor();
        constructor.setAccessible(true);
        Thread.currentThread().setName(name);
        ((Runnable) constructor.newInstance()).run();
        Thread.currentThread().setName("unloads");
        System.gc();
    }

    static void parked(int depth) {
        if (depth > 0) {
            parked(depth - 1);
            return;
        }
        calls();
        Thread.yield();
        calls();
    }

    // Needs JDK 21.
    static void fibers() throws Exception {
        Runnable work = () -> parked(20);
        Object thread = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        ((Thread) thread).join();
    }

    static void once(String shape) throws Throwable {
        switch (shape) {
        case "calls" -> calls();
        case "virtual" -> virtual();
        case "adapters" -> adapters();
        case "deoptimized" -> deoptimized();
        case "exceptions" -> exceptions();
        case "garbage" -> garbage();
        case "jni" -> jni();
        case "kernel" -> kernel();
        case "sleeps" -> sleeps();
        case "deep" -> deep();
        case "unloads" -> unloads();
        case "fibers" -> fibers();
        default -> throw new IllegalArgumentException(shape);
        }
    }

    static class Worker extends Thread {
        final long milliseconds;

        Worker(String shape, long milliseconds) {
            super(shape);
            this.milliseconds = milliseconds;
        }

        public void run() {
            var clock = ManagementFactory.getThreadMXBean();
            String shape = getName();
            try {
                while (clock.getCurrentThreadCpuTime() / 1000000 < milliseconds)
                    for (int i = 0; i < 4; i++)
                        once(shape);
            } catch (Throwable error) {
                error.printStackTrace();
                System.exit(1);
            }
        }
    }

    // Before and after its work it waits for a byte of input, or the end of it.
    public static void main(String[] arguments) throws Exception {
        ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        System.out.println("started");
        System.in.read();
        for (int i = 1; i < arguments.length; i++) {
            Worker worker = new Worker(arguments[i], Long.parseLong(arguments[0]));
            worker.start();
            worker.join();
        }
        System.out.println("done");
        System.in.read();
    }
}

class Copy0000 implements Runnable {
    long sum;

    long spin(int n) {
        return n < 2 ? n : spin(n - 1) + spin(n - 2);
    }

    public void run() {
        sum = spin(29);
    }
}
