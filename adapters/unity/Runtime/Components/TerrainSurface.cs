using System;
using System.Collections.Generic;
using UnityEngine;

namespace Gazecue
{
    /// <summary>Turns a terrain's heights into a mesh.</summary>
    static class TerrainSurface
    {
        const long MaxCells = 600000; // for all terrains together, which leaves most of the engine's triangles to the rest

        /// <returns>One part, or none if it is all holes.</returns>
        public static IEnumerable<Part> Of(Terrain terrain)
        {
            TerrainData data = terrain.terrainData;
            if (data.treeInstanceCount > 0)
                Debug.LogWarning("gazecue: gaze goes through the trees painted on '" + terrain.name + "'; place those that matter as GameObjects", terrain);
            int fine = data.heightmapResolution - 1, cells = fine;
            while (cells > 1 && (long)cells * cells * Math.Max(1, Terrain.activeTerrains.Length) > MaxCells) cells /= 2;
            int step = fine / cells, side = cells + 1;
            float[,] heights = data.GetHeights(0, 0, fine + 1, fine + 1);
            bool[,] isSurface = data.GetHoles(0, 0, fine, fine);
            var corners = new List<int>();
            for (int z = 0; z < cells; z++)
                for (int x = 0, at = z * side; x < cells; x++, at++)
                    if (!HasHole(isSurface, x * step, z * step, step))
                        corners.AddRange(new[] { at, at + side, at + side + 1, at, at + side + 1, at + 1 });
            if (corners.Count == 0) yield break;
            Vector3 size = data.size;
            Func<int, Vector3> vertex = at => new Vector3(
                size.x * (at % side) / cells, size.y * Lowest(heights, at % side * step, at / side * step, step - 1), size.z * (at / side) / cells);
            yield return new Part { Terrain = terrain, Mesh = ObjectParts.Compact(data.name, corners, side * side, vertex) };
        }

        static bool HasHole(bool[,] isSurface, int left, int near, int step)
        {
            for (int z = near; z < near + step; z++)
                for (int x = left; x < left + step; x++)
                    if (!isSurface[z, x]) return true;
            return false;
        }

        // So that a coarser mesh never buries what stands on the ground.
        static float Lowest(float[,] heights, int middleX, int middleZ, int reach)
        {
            int last = heights.GetLength(0) - 1;
            float lowest = 1;
            for (int z = Math.Max(0, middleZ - reach); z <= Math.Min(last, middleZ + reach); z++)
                for (int x = Math.Max(0, middleX - reach); x <= Math.Min(last, middleX + reach); x++)
                    lowest = Math.Min(lowest, heights[z, x]);
            return lowest;
        }
    }
}
