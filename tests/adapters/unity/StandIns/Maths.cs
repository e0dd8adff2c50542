// UnityEngine's vectors and matrices, as far as the package uses them.
using System;

namespace UnityEngine
{
    public struct Vector4 { public float x, y, z, w; public Vector4(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; } }

    public struct Vector2
    {
        public float x, y;
        public Vector2(float x, float y) { this.x = x; this.y = y; }
        public static implicit operator Vector3(Vector2 v) => new Vector3(v.x, v.y, 0);
        public static bool operator ==(Vector2 a, Vector2 b) => (Vector3)a == (Vector3)b;
        public static bool operator !=(Vector2 a, Vector2 b) => !(a == b);
        public override bool Equals(object other) => base.Equals(other);
        public override int GetHashCode() => base.GetHashCode();
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 zero => new Vector3(0, 0, 0);
        public static Vector3 one => new Vector3(1, 1, 1);
        public static Vector3 forward => new Vector3(0, 0, 1);
        public Vector3 normalized => magnitude > 1e-5f ? this * (1 / magnitude) : zero;
        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + -b;
        public static Vector3 operator -(Vector3 a) => a * -1;
        public static Vector3 operator *(Vector3 a, float k) => Scale(a, new Vector3(k, k, k));
        public static Vector3 operator *(float k, Vector3 a) => a * k;
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 Max(Vector3 a, Vector3 b) => new Vector3(Math.Max(a.x, b.x), Math.Max(a.y, b.y), Math.Max(a.z, b.z));
        public static Vector3 up => new Vector3(0, 1, 0);
        public float magnitude => (float)Math.Sqrt(Dot(this, this));
        public float sqrMagnitude => Dot(this, this);
        public static Vector3 Min(Vector3 a, Vector3 b) => -Max(-a, -b);
        public static float Dot(Vector3 a, Vector3 b) => a.x * b.x + a.y * b.y + a.z * b.z;
        public static float Angle(Vector3 a, Vector3 b) => (float)Math.Atan2(Cross(a, b).magnitude, Dot(a, b)) / Mathf.Deg2Rad;
        public static bool operator ==(Vector3 a, Vector3 b) => (a - b).magnitude < 1e-5f;
        public static bool operator !=(Vector3 a, Vector3 b) => !(a == b);
        public override bool Equals(object other) => other is Vector3 && x == ((Vector3)other).x && y == ((Vector3)other).y && z == ((Vector3)other).z;
        public override int GetHashCode() => x.GetHashCode() ^ y.GetHashCode() << 2 ^ z.GetHashCode() >> 2;
        public static Vector3 Cross(Vector3 a, Vector3 b) => new Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public static Quaternion identity => new Quaternion { w = 1 };
        public static Quaternion AngleAxis(float degrees, Vector3 axis) => Of(axis * Mathf.Sin(degrees * Mathf.Deg2Rad / 2), Mathf.Cos(degrees * Mathf.Deg2Rad / 2));
        public static Quaternion operator *(Quaternion a, Quaternion b) =>
            Of(a.w * b.Axis + b.w * a.Axis + Vector3.Cross(a.Axis, b.Axis), a.w * b.w - Vector3.Dot(a.Axis, b.Axis));
        Vector3 Axis => new Vector3(x, y, z);
        static Quaternion Of(Vector3 v, float w) => new Quaternion { x = v.x, y = v.y, z = v.z, w = w };
        public static Quaternion Inverse(Quaternion q) => new Quaternion { x = -q.x, y = -q.y, z = -q.z, w = q.w };
        public static Vector3 operator *(Quaternion q, Vector3 v)
        {
            Vector3 axis = new Vector3(q.x, q.y, q.z), twice = 2 * Vector3.Cross(axis, v);
            return v + q.w * twice + Vector3.Cross(axis, twice);
        }
    }

    public struct Matrix4x4
    {
        internal Func<Vector3, Vector3> map;
        public Quaternion rotation; // these two only of a TRS
        public Vector3 lossyScale;
        public static Matrix4x4 TRS(Vector3 t, Quaternion r, Vector3 s) => new Matrix4x4 { map = point => t + r * Vector3.Scale(point, s), rotation = r, lossyScale = s };
        public static Matrix4x4 Scale(Vector3 s) => TRS(Vector3.zero, Quaternion.identity, s);
        public static Matrix4x4 operator *(Matrix4x4 a, Matrix4x4 b) => new Matrix4x4 { map = point => a.map(b.map(point)) };
        public Vector3 MultiplyPoint3x4(Vector3 point) => map(point);
        public Vector3 MultiplyVector(Vector3 vector) => map(vector) - map(Vector3.zero);
    }

    public struct Rect
    {
        public Vector2 center, size;
        public Rect(float x, float y, float width, float height) { center = new Vector2(x + width / 2, y + height / 2); size = new Vector2(width, height); }
    }

    public struct RectInt { }
    public struct Ray { public Vector3 direction; }

    public struct Bounds
    {
        public Vector3 min, max;
        public Bounds(Vector3 center, Vector3 size) { min = center - size * 0.5f; max = min + size; }
        public Vector3 center { get { return (min + max) * 0.5f; } set { this = new Bounds(value, size); } }
        public Vector3 size => max - min;
        public Vector3 extents => size * 0.5f;
        public void SetMinMax(Vector3 least, Vector3 most) { min = least; max = most; }
        public float SqrDistance(Vector3 point) => (Vector3.Max(min, Vector3.Min(max, point)) - point).sqrMagnitude;
        public static bool operator ==(Bounds a, Bounds b) => a.min == b.min && a.max == b.max;
        public static bool operator !=(Bounds a, Bounds b) => !(a == b);
        public override bool Equals(object other) => base.Equals(other);
        public override int GetHashCode() => base.GetHashCode();
        public void Encapsulate(Bounds other) { Encapsulate(other.min); Encapsulate(other.max); }
        public void Encapsulate(Vector3 point) { min = -Vector3.Max(-min, -point); max = Vector3.Max(max, point); }
    }

    public struct Color
    {
        public float r, g, b, a;
        public Color(float r, float g, float b, float a) { this.r = r; this.g = g; this.b = b; this.a = a; }
        public static Color white => new Color(1, 1, 1, 1);
        public static Color black => new Color(0, 0, 0, 1);
        public Color linear => new Color(Linear(r), Linear(g), Linear(b), a);
        static float Linear(float v) => v <= 0.04045f ? v / 12.92f : Mathf.Pow((v + 0.055f) / 1.055f, 2.4f);
        public static Color operator *(Color c, float k) => new Color(c.r * k, c.g * k, c.b * k, c.a * k);
        public static Color operator +(Color p, Color q) => new Color(p.r + q.r, p.g + q.g, p.b + q.b, p.a + q.a);
        public static implicit operator Vector4(Color c) => new Vector4(c.r, c.g, c.b, c.a);
        public static Color Lerp(Color p, Color q, float t) => new Color(p.r + (q.r - p.r) * t, p.g + (q.g - p.g) * t, p.b + (q.b - p.b) * t, 1);
    }

    public static class Mathf
    {
        public const float Deg2Rad = (float)Math.PI / 180;
        public static float Max(float a, float b) => Math.Max(a, b);
        public static float Min(float a, float b) => Math.Min(a, b);
        public static float HalfToFloat(ushort half) => (half & 0x7fff) == 0 ? 0 : (1 - 2 * (half >> 15)) * Pow(2, (half >> 10 & 31) - 15) * (1 + (half & 1023) / 1024f);
        public static float Abs(float a) => Math.Abs(a);
        public static float Pow(float a, float b) => (float)Math.Pow(a, b);
        public static float Exp(float a) => (float)Math.Exp(a);
        public static float Sin(float a) => (float)Math.Sin(a);
        public static float Cos(float a) => (float)Math.Cos(a);
        public static float Asin(float a) => (float)Math.Asin(a);
        public static float Tan(float radians) => (float)Math.Tan(radians);
    }
}
