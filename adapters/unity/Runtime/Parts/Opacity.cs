using System;
using UnityEngine;

namespace Gazecue
{
    /// <summary>How a material hides what is behind it: wholly, not at all, or but for its texture's holes.</summary>
    sealed class Opacity
    {
        public static readonly Opacity Solid = new Opacity { Key = "solid" }, Glass = new Opacity { Key = "glass" };

        TextureAlpha alpha;
        byte[] drawn;
        Vector2 scale, offset;
        TextureWrapMode wrapU, wrapV;

        /// <summary>The same for all that hide alike.</summary>
        public string Key { get; private set; }

        public bool HasHoles { get { return drawn != null; } }

        public static Opacity Of(CutOut cut)
        {
            if (cut.Texture == null || !(cut.Cutoff > 0 && cut.Cutoff <= 1)) return Solid;
            TextureAlpha alpha = TextureAlpha.Of(cut.Texture);
            int least = (int)Math.Ceiling(255 * cut.Cutoff);
            byte[] drawn = alpha.DrawnCells(least);
            if (drawn == null) return Solid;
            if (!TextureAlpha.IsMixed(drawn)) return Glass; // netting, finer than a cell
            var holed = new Opacity { alpha = alpha, drawn = drawn, scale = cut.Scale, offset = cut.Offset, wrapU = cut.Texture.wrapModeU, wrapV = cut.Texture.wrapModeV };
            holed.Key = string.Join(" ", new object[] { alpha.Number, least, cut.Scale.x, cut.Scale.y, cut.Offset.x, cut.Offset.y, holed.wrapU, holed.wrapV });
            return holed;
        }

        /// <summary>Only the cells that these vertices span, so that each piece of a character does not carry its whole atlas.</summary>
        /// <param name="uvs">The mesh's own.</param>
        /// <returns>Null if they are to stay solid.</returns>
        public MeshMask MaskFor(Vector2[] uvs)
        {
            float[] us = Array.ConvertAll(uvs, uv => uv.x * scale.x + offset.x), vs = Array.ConvertAll(uvs, uv => uv.y * scale.y + offset.y);
            if (!Array.TrueForAll(us, IsSane) || !Array.TrueForAll(vs, IsSane)) return null;
            CellRange columns = new CellRange(us, alpha.Width, wrapU), rows = new CellRange(vs, alpha.Height, wrapV);
            bool repeats = columns.Repeats || rows.Repeats;
            if (repeats && (columns.Clamps || rows.Clamps)) return null; // a mask wraps alike both ways
            var cells = new byte[columns.Count * rows.Count];
            for (int at = 0; at < cells.Length; at++) cells[at] = drawn[rows.Source(at / columns.Count) * alpha.Width + columns.Source(at % columns.Count)];
            if (!TextureAlpha.IsMixed(cells)) return null;
            var places = new float[2 * uvs.Length];
            for (int index = 0; index < uvs.Length; index++)
            {
                places[2 * index] = columns.Rescaled(us[index]);
                places[2 * index + 1] = rows.Rescaled(vs[index]);
            }
            return new MeshMask { Uvs = places, Width = columns.Count, Height = rows.Count, Drawn = cells, Repeats = repeats };
        }

        // Beyond this, a float cannot tell one cell from the next.
        static bool IsSane(float place) { return Math.Abs(place) < 1e5f; }
    }
}
