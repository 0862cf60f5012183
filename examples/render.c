/* A small ray tracer to try Sonde on: mirrored spheres on a chequered floor, with soft shadows.
 *
 *     cc -O1 -fno-omit-frame-pointer -fno-inline examples/render.c -o render -lm
 *     sonde cpu -- ./render picture.ppm
 *
 * render.perf.data is a recording of it, made with `sonde cpu -e cpu-clock:u -F 500`.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 360, RAYS_PER_PIXEL = 8, SHADOW_RAYS = 4, BOUNCES = 3, SPHERES = 12 };

typedef struct {
    double x, y, z;
} Vector;

typedef struct {
    Vector origin, direction;
} Ray;

typedef struct {
    Vector centre, colour;
    double radius;
} Sphere;

typedef struct {
    Vector point, normal, colour;
    double distance;
} Hit;

typedef struct {
    Sphere spheres[SPHERES];
    uint64_t random;
} Scene;

/* Always inlined, so that the profile shows the steps of rendering rather than arithmetic. */
#define ARITHMETIC __attribute__((always_inline)) static inline

ARITHMETIC Vector add_scaled(Vector a, Vector b, double scale)
{
    return (Vector){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

ARITHMETIC double dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

ARITHMETIC Vector normalize(Vector v)
{
    return add_scaled((Vector){0}, v, 1 / sqrt(dot(v, v)));
}

ARITHMETIC double random_fraction(Scene *scene)
{
    scene->random = scene->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(scene->random >> 11) * 0x1p-53;
}

static const double NEAREST = 1e-6; /* Keeps a ray from hitting the surface that it leaves. */

static void intersect_spheres(const Scene *scene, Ray ray, Hit *hit)
{
    for (const Sphere *sphere = scene->spheres; sphere < scene->spheres + SPHERES; sphere++) {
        Vector offset = add_scaled(sphere->centre, ray.origin, -1);
        double along = dot(offset, ray.direction);
        double inside = sphere->radius * sphere->radius - dot(offset, offset) + along * along;
        double distance = inside > 0 ? along - sqrt(inside) : 0;
        if (distance < NEAREST || distance > hit->distance)
            continue;
        Vector point = add_scaled(ray.origin, ray.direction, distance);
        *hit = (Hit){point, normalize(add_scaled(point, sphere->centre, -1)), sphere->colour,
                     distance};
    }
}

static void intersect_floor(Ray ray, Hit *hit)
{
    double distance = ray.direction.y < 0 ? -ray.origin.y / ray.direction.y : 0;
    if (distance < NEAREST || distance > hit->distance)
        return;
    Vector point = add_scaled(ray.origin, ray.direction, distance);
    double grey = (long)(floor(point.x) + floor(point.z)) % 2 ? 0.9 : 0.3;
    *hit = (Hit){point, {0, 1, 0}, {grey, grey, grey}, distance};
}

static bool find_nearest_hit(const Scene *scene, Ray ray, Hit *hit)
{
    hit->distance = INFINITY;
    intersect_spheres(scene, ray, hit);
    intersect_floor(ray, hit);
    return isfinite(hit->distance);
}

static Vector sample_lamp(Scene *scene)
{
    for (;;) {
        Vector offset = {2 * random_fraction(scene) - 1, 0, 2 * random_fraction(scene) - 1};
        if (dot(offset, offset) <= 1)
            return add_scaled((Vector){6, 10, 2}, offset, 2);
    }
}

static double gather_light(Scene *scene, const Hit *hit)
{
    double light = 0;
    for (int i = 0; i < SHADOW_RAYS; i++) {
        Ray ray = {hit->point, normalize(add_scaled(sample_lamp(scene), hit->point, -1))};
        Hit blocker;
        double facing = dot(hit->normal, ray.direction);
        if (facing > 0 && !find_nearest_hit(scene, ray, &blocker))
            light += facing / SHADOW_RAYS;
    }
    return light;
}

static Vector trace_ray(Scene *scene, Ray ray, int bounces) /* NOLINT(misc-no-recursion) */
{
    Hit hit;
    if (!find_nearest_hit(scene, ray, &hit))
        return (Vector){0.5, 0.7, 1};
    Vector colour = add_scaled((Vector){0}, hit.colour, 0.05 + 0.65 * gather_light(scene, &hit));
    if (bounces == 0)
        return colour;
    Ray mirrored = {hit.point,
                    add_scaled(ray.direction, hit.normal, -2 * dot(ray.direction, hit.normal))};
    return add_scaled(colour, trace_ray(scene, mirrored, bounces - 1), 0.3);
}

static Vector render_pixel(Scene *scene, int column, int row)
{
    Vector colour = {0};
    for (int i = 0; i < RAYS_PER_PIXEL; i++) {
        Vector through = {(column + random_fraction(scene) - WIDTH / 2.0) / HEIGHT,
                          (HEIGHT / 4.0 - row - random_fraction(scene)) / HEIGHT, 1};
        Ray ray = {{0, 3, -1}, normalize(through)};
        colour = add_scaled(colour, trace_ray(scene, ray, BOUNCES), 1.0 / RAYS_PER_PIXEL);
    }
    return colour;
}

static void write_pixel(Vector colour, FILE *picture)
{
    const double channels[] = {colour.x, colour.y, colour.z};
    for (int i = 0; i < 3; i++)
        fputc((int)(255 * (channels[i] < 1 ? sqrt(channels[i]) : 1)), picture);
}

static void arrange_spheres(Scene *scene)
{
    for (int i = 0; i < SPHERES; i++) {
        double angle = 2 * acos(-1) * i / SPHERES;
        Vector colour = {0.5 + cos(angle) / 2, 0.5 + sin(angle) / 2, 0.5 - cos(angle) / 2};
        scene->spheres[i] = (Sphere){{4 * cos(angle), 0.9, 9 + 4 * sin(angle)}, colour, 0.9};
    }
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "/dev/null";
    FILE *picture = fopen(path, "wb");
    if (!picture) {
        perror(path);
        return 1;
    }
    Scene scene = {.random = 1};
    arrange_spheres(&scene);
    fprintf(picture, "P6 %d %d 255\n", WIDTH, HEIGHT);
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            write_pixel(render_pixel(&scene, column, row), picture);
    return fclose(picture) == 0 ? 0 : 1;
}
