using System;
using System.Linq;
using UnityEngine;

namespace Gazecue
{
    /// <summary>The columns or the rows of a texture's cells that some vertices span, counted on beyond its edges.</summary>
    sealed class CellRange
    {
        public readonly int Count;

        /// <summary>Whether the vertices go beyond the range, where it is repeated or else clamped.</summary>
        public readonly bool Repeats, Clamps;

        readonly int first, cells;
        readonly TextureWrapMode mode;

        /// <param name="places">Texture coordinates along this side.</param>
        public CellRange(float[] places, int cells, TextureWrapMode mode)
        {
            this.cells = cells;
            this.mode = mode;
            int least = (int)Math.Floor(places.Min() * cells), most = Math.Max(least, (int)Math.Ceiling(places.Max() * cells) - 1), last;
            if (mode == TextureWrapMode.Repeat || mode == TextureWrapMode.Mirror)
            {
                int period = mode == TextureWrapMode.Mirror ? 2 * cells : cells;
                Repeats = most - least >= period;
                first = Repeats ? 0 : least;
                last = Repeats ? period - 1 : most;
            }
            else
            {
                first = Within(least, mode == TextureWrapMode.MirrorOnce ? -cells : 0, cells - 1);
                last = Within(most, first, cells - 1);
                Clamps = least < first - 1 || most > last + 1; // less is a modeller's rounding
            }
            Count = last - first + 1;
        }

        /// <summary>The texture's own column or row, for one of the range.</summary>
        public int Source(int index)
        {
            int folded = ((first + index) % (2 * cells) + 2 * cells) % (2 * cells);
            return folded < cells ? folded : mode == TextureWrapMode.Repeat ? folded - cells : 2 * cells - 1 - folded;
        }

        /// <summary>A texture coordinate, on a scale where the range spans 0 to 1.</summary>
        public float Rescaled(float place) { return (place * cells - first) / Count; }

        static int Within(int value, int least, int most) { return Math.Max(least, Math.Min(value, most)); }
    }
}
