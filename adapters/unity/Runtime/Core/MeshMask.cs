using System;
using System.Linq;

namespace Gazecue
{
    /// <summary>Where a mesh has holes: a grid of cells, and each vertex's place on it.</summary>
    sealed class MeshMask
    {
        /// <summary>Two numbers a vertex. The grid spans 0 to 1.</summary>
        public float[] Uvs;
        public int Width, Height;

        /// <summary>Row after row, from v = 0. Zero is a hole.</summary>
        public byte[] Drawn;
        public bool Repeats;

        public long Size { get { return 4L * Uvs.Length + Drawn.Length; } }

        /// <summary>The same grid, for other vertices.</summary>
        public MeshMask With(float[] uvs) { return new MeshMask { Uvs = uvs, Width = Width, Height = Height, Drawn = Drawn, Repeats = Repeats }; }

        /// <summary>The same mask, with further vertices that lie on a drawn cell.</summary>
        public MeshMask WithSolid(int vertexCount)
        {
            int cell = Array.IndexOf(Drawn, (byte)1);
            float[] middle = { (cell % Width + 0.5f) / Width, (cell / Width + 0.5f) / Height };
            return With(Uvs.Concat(Enumerable.Repeat(middle, vertexCount).SelectMany(uv => uv)).ToArray());
        }

        public static bool AreSame(MeshMask a, MeshMask b)
        {
            return a == b || (a != null && b != null && a.Width == b.Width && a.Repeats == b.Repeats && a.Uvs.SequenceEqual(b.Uvs) && a.Drawn.SequenceEqual(b.Drawn));
        }
    }
}
