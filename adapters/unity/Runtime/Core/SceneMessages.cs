using System;
using System.Globalization;
using System.IO;
using System.Text;

namespace Gazecue
{
    /// <summary>All that describes an object but its pose. Give at most one of Radius, Size and Mesh.</summary>
    public struct ObjectTraits
    {
        public const string Rig = "@rig", Head = "@head";

        public float? Radius;
        public Vec3? Size, Scale;
        public TriangleMesh Mesh;

        /// <summary>An object's id, Rig or Head. The pose is then relative to it; its scale is not inherited.</summary>
        public string Parent;
        public bool Competes, Hides, Visible;

        /// <summary>Looks at its descendants count for it too, and it needs no shape of its own.</summary>
        public bool IncludesChildren;

        /// <summary>Start from this: an object that competes, hides and is visible.</summary>
        public static ObjectTraits Ordinary { get { return new ObjectTraits { Competes = true, Hides = true, Visible = true }; } }

        internal bool SameAs(ref ObjectTraits other)
        {
            return Radius == other.Radius && Near(Size, other.Size) && Near(Scale, other.Scale) && Mesh == other.Mesh
                && Parent == other.Parent && Competes == other.Competes && Hides == other.Hides
                && Visible == other.Visible && IncludesChildren == other.IncludesChildren;
        }

        static bool Near(Vec3? a, Vec3? b) { return a.HasValue ? b.HasValue && a.Value.IsNear(b.Value) : !b.HasValue; }
    }

    /// <summary>A shape that any number of objects may share.</summary>
    public sealed class TriangleMesh
    {
        public readonly string Id;
        internal readonly float[] Vertices;
        internal readonly int[] Triangles;

        /// <summary>Null if it has no holes.</summary>
        internal readonly MeshMask Mask;

        /// <summary>Counts the meshes that had this id before.</summary>
        internal int Version;

        /// <param name="vertices">Three coordinates a vertex.</param>
        /// <param name="triangles">Three indices a triangle.</param>
        /// <param name="addsHash">The id is the name and a hash of the content, so that the name need not be unique.</param>
        public TriangleMesh(string name, float[] vertices, int[] triangles, bool addsHash = false) : this(name, vertices, triangles, null, addsHash) { }

        internal TriangleMesh(string name, float[] vertices, int[] triangles, MeshMask mask, bool addsHash)
        {
            Mask = mask;
            Vertices = (float[])vertices.Clone();
            Triangles = (int[])triangles.Clone();
            Id = name;
            if (!addsHash) return;
            ulong hash = Hash(Bytes(Triangles), Hash(Bytes(Vertices), 14695981039346656037));
            if (mask != null) hash = Hash(Bytes(new[] { mask.Width, mask.Repeats ? 1 : 0 }), Hash(mask.Drawn, Hash(Bytes(mask.Uvs), hash)));
            Id = name.Substring(0, Math.Min(name.Length, 64)) + "#" + hash.ToString("x16", CultureInfo.InvariantCulture);
        }

        /// <summary>A mesh that replaces this one in the engine.</summary>
        internal TriangleMesh Successor(float[] vertices, int[] triangles, MeshMask mask)
        {
            return new TriangleMesh(Id, vertices, triangles, mask, false) { Version = Version + 1 };
        }

        internal string ToJson()
        {
            string plain = new JsonWriter("mesh").Add("id", Id).Unclosed() + Encoded("vertices", Vertices) + Encoded("triangles", Triangles);
            if (Mask == null) return plain + "}";
            return plain + Encoded("uvs", Mask.Uvs) + ",\"mask\":{\"width\":" + Mask.Width + ",\"height\":" + Mask.Height
                + Encoded("drawn", Mask.Drawn) + (Mask.Repeats ? "}}" : ",\"repeats\":false}}");
        }

        internal long PlainSize { get { return 4L * Vertices.Length + 4L * Triangles.Length; } }

        /// <summary>As it is sent. One with holes goes as base64.</summary>
        internal long Size { get { return Mask == null ? PlainSize : (PlainSize + Mask.Size) * 4 / 3; } }

        /// <summary>This form has no holes.</summary>
        internal byte[] ToBinary()
        {
            byte[] id = Encoding.UTF8.GetBytes(Id);
            var message = new byte[16 + PlainSize + id.Length];
            using (var writer = new BinaryWriter(new MemoryStream(message)))
            {
                writer.Write(Encoding.ASCII.GetBytes("MESH"));
                foreach (int count in new[] { Vertices.Length / 3, Triangles.Length / 3, id.Length }) writer.Write(count);
                foreach (byte[] part in new[] { Bytes(Vertices), Bytes(Triangles), id }) writer.Write(part);
            }
            return message;
        }

        static string Encoded(string field, Array numbers) { return ",\"" + field + "\":\"" + Convert.ToBase64String(Bytes(numbers)) + "\""; }

        static byte[] Bytes(Array numbers)
        {
            var bytes = new byte[Buffer.ByteLength(numbers)];
            Buffer.BlockCopy(numbers, 0, bytes, 0, bytes.Length);
            return bytes;
        }

        // FNV-1a
        static ulong Hash(byte[] bytes, ulong hash)
        {
            foreach (byte each in bytes) hash = unchecked((hash ^ each) * 1099511628211);
            return hash;
        }
    }

    /// <summary>A message in the outbox, and when it was last sent.</summary>
    class SceneMessage
    {
        public string Json;
        public double SentAt = double.NegativeInfinity;

        /// <summary>For a trigger: it fires only once, and whether it has.</summary>
        public bool Once, Spent;

        public virtual AsciiText WriteTo(AsciiText text) { return text.Add(Json); }
    }

    /// <summary>An object or the rig. Json holds its unchanging start, so a move formats only the pose.</summary>
    sealed class PosedMessage : SceneMessage
    {
        public ObjectTraits Traits;
        Vec3 position = Vec3.None;
        Quat rotation;

        public void Describe(string id, ref ObjectTraits traits)
        {
            if (Json != null && Traits.SameAs(ref traits)) return;
            Json = new JsonWriter("object").Add("id", id).Add("radius", traits.Radius).Add("size", traits.Size)
                .Add("mesh", traits.Mesh?.Id).Add("scale", traits.Scale).Add("parent", traits.Parent)
                .Add("competes", Unless(traits.Competes, true)).Add("hides", Unless(traits.Hides, true))
                .Add("visible", Unless(traits.Visible, true)).Add("includes_children", Unless(traits.IncludesChildren, false))
                .Unclosed();
            Traits = traits;
            SentAt = double.NegativeInfinity;
        }

        public void Move(Vec3 newPosition, Quat newRotation)
        {
            if (position.IsNear(newPosition) && rotation.IsNear(newRotation)) return;
            if (!newPosition.IsFinite) throw new ArgumentException("'position' must be a finite number");
            if (!newRotation.IsFinite) throw new ArgumentException("'rotation' must be a finite number");
            position = newPosition;
            rotation = newRotation;
            SentAt = double.NegativeInfinity;
        }

        public override AsciiText WriteTo(AsciiText text)
        {
            text.Add(Json).Add(",\"position\":").Add(position);
            if (!rotation.IsNear(Quat.Identity)) text.Add(",\"rotation\":").Add(rotation);
            return text.Mark('}');
        }

        static bool? Unless(bool value, bool usual) { return value == usual ? (bool?)null : value; }
    }
}
