using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using UnityEngine;
using UnityEngine.Rendering;

namespace Gazecue
{
    /// <summary>A texture's alpha, read once from the graphics card, since Unity seldom keeps a copy.</summary>
    sealed class TextureAlpha
    {
        const int MaxCells = 128, MaxSamples = 4 * MaxCells; // along a side
        static ConditionalWeakTable<Texture, TextureAlpha> all = new ConditionalWeakTable<Texture, TextureAlpha>();
        static int count;

        public readonly int Number = count++;

        /// <summary>In cells.</summary>
        public readonly int Width, Height;

        readonly int sampleColumns, sampleRows;
        readonly byte[] samples; // null if they could not be read
        readonly Dictionary<int, byte[]> cellsByLeast = new Dictionary<int, byte[]>();

        TextureAlpha(Texture texture)
        {
            Width = Math.Min(sampleColumns = Math.Min(texture.width, MaxSamples), MaxCells);
            Height = Math.Min(sampleRows = Math.Min(texture.height, MaxSamples), MaxCells);
            // A render texture or a video would not stay as it was read.
            if (!(texture is Texture2D) || SystemInfo.graphicsDeviceType == GraphicsDeviceType.Null) return;
            try { samples = ReadBack(texture); }
            catch (Exception) { } // each graphics API has its own way to refuse
        }

        public static TextureAlpha Of(Texture texture) { return all.GetValue(texture, unknown => new TextureAlpha(unknown)); }

        /// <summary>One for a cell of which half has at least this alpha, from 0 to 255; row after row, from v = 0.</summary>
        /// <returns>Null if none is a hole, or nothing at all is drawn: a refusal may come as zeros.</returns>
        public byte[] DrawnCells(int least)
        {
            byte[] cells;
            if (samples == null) return null;
            if (cellsByLeast.TryGetValue(least, out cells)) return cells;
            var votes = new int[Width * Height];
            for (int row = 0, at = 0; row < sampleRows; row++)
            {
                int first = (2 * row + 1) * Height / (2 * sampleRows) * Width;
                for (int column = 0; column < sampleColumns; column++) votes[first + (2 * column + 1) * Width / (2 * sampleColumns)] += samples[at++] >= least ? 1 : -1;
            }
            cells = Array.ConvertAll(votes, vote => (byte)(vote >= 0 ? 1 : 0));
            return cellsByLeast[least] = Array.IndexOf(cells, (byte)0) >= 0 && Array.Exists(samples, alpha => alpha >= least) ? cells : null;
        }

        public static bool IsMixed(byte[] cells) { return Array.IndexOf(cells, (byte)0) >= 0 && Array.IndexOf(cells, (byte)1) >= 0; }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void StartAfresh() { all = new ConditionalWeakTable<Texture, TextureAlpha>(); }

        byte[] ReadBack(Texture texture)
        {
            RenderTexture before = RenderTexture.active, target = RenderTexture.GetTemporary(sampleColumns, sampleRows, 0, RenderTextureFormat.ARGB32);
            Texture2D copy = null;
            try
            {
                Graphics.Blit(texture, target);
                RenderTexture.active = target;
                copy = new Texture2D(sampleColumns, sampleRows, TextureFormat.RGBA32, false);
                copy.ReadPixels(new Rect(0, 0, sampleColumns, sampleRows), 0, 0);
                return Array.ConvertAll(copy.GetPixels32(), pixel => pixel.a);
            }
            finally
            {
                RenderTexture.active = before;
                RenderTexture.ReleaseTemporary(target);
                if (copy != null) UnityEngine.Object.Destroy(copy);
            }
        }
    }
}
