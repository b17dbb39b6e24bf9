// Vectors, quaternions and matrices, laid out as glam's are.
#pragma once

#include "core/portable.cuh"

template <class T> struct Vector3 {
    T x, y, z;

    friend INLINE Vector3 operator+(Vector3 a, Vector3 b) {
        return {a.x + b.x, a.y + b.y, a.z + b.z};
    }
    friend INLINE Vector3 operator-(Vector3 a, Vector3 b) {
        return {a.x - b.x, a.y - b.y, a.z - b.z};
    }
    friend INLINE Vector3 operator*(Vector3 a, Vector3 b) {
        return {a.x * b.x, a.y * b.y, a.z * b.z};
    }
    friend INLINE Vector3 operator*(Vector3 a, T b) { return {a.x * b, a.y * b, a.z * b}; }
    friend INLINE Vector3 operator/(Vector3 a, T b) { return a * (1 / b); }
    INLINE T operator[](u32 axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    INLINE T& operator[](u32 axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    INLINE Vector3 operator-() const { return {-x, -y, -z}; }
    INLINE void operator+=(Vector3 other) { *this = *this + other; }
    INLINE void operator-=(Vector3 other) { *this = *this - other; }
    template <class U> INLINE Vector3<U> as() const { return {U(x), U(y), U(z)}; }
};

using Vec3 = Vector3<f32>;
using DVec3 = Vector3<f64>;
using UVec3 = Vector3<u32>;
using IVec3 = Vector3<i32>;

INLINE Vec3 along_axis(u32 axis, f32 length = 1) {
    return {axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0};
}
INLINE Vec3 clamp_each(Vec3 a, f32 low, f32 high) {
    return {clamp(a.x, low, high), clamp(a.y, low, high), clamp(a.z, low, high)};
}
INLINE IVec3 round_down(Vec3 a) { return {i32(floorf(a.x)), i32(floorf(a.y)), i32(floorf(a.z))}; }

template <class T> INLINE T dot(Vector3<T> a, Vector3<T> b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
INLINE Vec3 cross(Vec3 a, Vec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
INLINE f32 length(Vec3 a) { return sqrtf(dot(a, a)); }
// The zero vector gives +z.
INLINE Vec3 normalize(Vec3 a) {
    const f32 size = length(a);
    return size > 1e-18f ? a / size : Vec3{0, 0, 1};
}

struct alignas(16) Vec4 {
    f32 x, y, z, w;
    INLINE Vec3 xyz() const { return {x, y, z}; }
};
INLINE Vec4 extend(Vec3 a, f32 w) { return {a.x, a.y, a.z, w}; }

using Quat = Vec4;

INLINE Vec3 rotate(Quat q, Vec3 a) { return a + cross(q.xyz(), cross(q.xyz(), a) + a * q.w) * 2; }
INLINE Vec3 unrotate(Quat q, Vec3 a) { return rotate(extend(-q.xyz(), q.w), a); }
INLINE Quat rotation_about(Vec3 axis, f32 angle) {
    return extend(axis * sinf(angle / 2), cosf(angle / 2));
}
// `first`, then `second`, renormalised.
INLINE Quat compose(Quat second, Quat first) {
    const Vec3 a = second.xyz(), b = first.xyz();
    const Vec3 v = b * second.w + a * first.w + cross(a, b);
    const f32 w = second.w * first.w - dot(a, b);
    const f32 size = sqrtf(dot(v, v) + w * w);
    return extend(v / size, w / size);
}

// By columns.
struct Mat3 {
    Vec3 x, y, z;
    INLINE Vec3 operator*(Vec3 a) const { return x * a.x + y * a.y + z * a.z; }
};

INLINE f32 trace(const Mat3& m) { return m.x.x + m.y.y + m.z.z; }

// The inverse of m + shift·I, for a symmetric m.
INLINE Mat3 invert_shifted(const Mat3& m, f32 shift) {
    // Scaled first, because the determinant of a small grain's inertia underflows.
    const f32 scale = 1 / (trace(m) + shift);
    const Vec3 x = (m.x + Vec3{shift, 0, 0}) * scale, y = (m.y + Vec3{0, shift, 0}) * scale,
               z = (m.z + Vec3{0, 0, shift}) * scale;
    const f32 factor = scale / dot(x, cross(y, z));
    return {cross(y, z) * factor, cross(z, x) * factor, cross(x, y) * factor};
}
