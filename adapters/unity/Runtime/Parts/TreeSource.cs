using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Gazecue
{
    /// <summary>The trees painted on a terrain. Of a forest that would use up the engine's objects, those nearest the viewer.</summary>
    sealed class TreeSource : PartSource
    {
        const int MaxParts = 1500; // for all terrains together
        const float RechooseAfter = 0.1f; // of the way to the farthest tree that was chosen
        static readonly List<TreeSource> all = new List<TreeSource>();
        static Vector3 chosenFrom;
        static float reachM = float.PositiveInfinity;
        static bool isChoiceStale;

        readonly Terrain terrain;
        TerrainData data;
        Vector3 origin, size;
        TreeInstance[] trees = new TreeInstance[0];
        Prototype[] prototypes = new Prototype[0];
        Part[][] chosen = new Part[0][]; // by tree
        int nextChecked;

        sealed class Prototype
        {
            public List<Piece> Pieces = new List<Piece>();
            public bool Turns;
        }

        public TreeSource(Terrain terrain)
        {
            this.terrain = terrain;
            IsFixed = true;
            all.Add(this);
        }

        public override void Release()
        {
            all.Remove(this);
            isChoiceStale = true;
        }

        protected override void Notice(Moment now)
        {
            if (data == terrain.terrainData && (data == null || (size == data.size && origin == terrain.GetPosition() && !HasOtherTrees()))) return;
            bool isSwapped = data != terrain.terrainData;
            data = terrain.terrainData;
            origin = terrain.GetPosition();
            trees = data != null ? data.treeInstances : new TreeInstance[0];
            chosen = new Part[trees.Length][];
            isChoiceStale = true;
            if (data == null) return;
            size = data.size;
            TreePrototype[] kinds = data.treePrototypes;
            if (isSwapped || prototypes.Length != kinds.Length) prototypes = Array.ConvertAll(kinds, kind => Read(kind.prefab, now));
        }

        /// <summary>Each frame, once all terrains have been looked over.</summary>
        public static void ChooseAll(Vector3 eye)
        {
            if (!isChoiceStale && !((eye - chosenFrom).magnitude > RechooseAfter * reachM)) return;
            isChoiceStale = false;
            chosenFrom = eye;
            float[][] distances = all.Select(source => Array.ConvertAll(source.trees, tree => (source.PlaceOf(tree) - chosenFrom).magnitude)).ToArray();
            var ofParts = new List<float>();
            for (int source = 0; source < all.Count; source++)
                for (int tree = 0; tree < distances[source].Length; tree++)
                    for (int count = all[source].KindOf(tree).Pieces.Count; count > 0; count--) ofParts.Add(distances[source][tree]);
            ofParts.Sort();
            reachM = ofParts.Count > MaxParts ? ofParts[MaxParts] : float.PositiveInfinity;
            for (int source = 0; source < all.Count; source++) all[source].Choose(distances[source]);
        }

        protected override bool IsDrawn(Moment now) { return terrain != null && terrain.isActiveAndEnabled && terrain.drawTreesAndFoliage; }

        // Unity tells of no change to trees, so some are compared each time.
        bool HasOtherTrees()
        {
            if (trees.Length != data.treeInstanceCount) return true;
            for (int left = Math.Min(trees.Length, 64); left > 0; left--)
            {
                nextChecked = (nextChecked + 1) % trees.Length;
                TreeInstance was = trees[nextChecked], now = data.GetTreeInstance(nextChecked);
                if (was.position != now.position || was.heightScale != now.heightScale || was.widthScale != now.widthScale
                    || was.rotation != now.rotation || was.prototypeIndex != now.prototypeIndex) return true;
            }
            return false;
        }

        Vector3 PlaceOf(TreeInstance tree) { return origin + Vector3.Scale(tree.position, size); }

        Prototype KindOf(int tree) { return trees[tree].prototypeIndex < prototypes.Length ? prototypes[trees[tree].prototypeIndex] : new Prototype(); }

        void Choose(float[] distances)
        {
            for (int index = 0; index < trees.Length; index++) chosen[index] = distances[index] < reachM ? chosen[index] ?? PartsOf(index) : null;
            Parts = chosen.Where(parts => parts != null).SelectMany(parts => parts).ToList();
            IsPlaced = false;
        }

        Part[] PartsOf(int index)
        {
            TreeInstance tree = trees[index];
            Prototype kind = KindOf(index);
            return kind.Pieces.Select(piece => new Part
            {
                Mesh = piece.Mesh,
                Hides = !piece.Glass,
                Offset = PlaceOf(tree),
                Turn = Quaternion.AngleAxis(kind.Turns ? tree.rotation / Mathf.Deg2Rad : 0, Vector3.up),
                Stretch = new Vector3(tree.widthScale, tree.heightScale, tree.widthScale),
            }).ToArray();
        }

        // All of a prefab's meshes as one, but for its glass and any second cut-out. Unity turns only trees that have levels of detail.
        Prototype Read(GameObject prefab, Moment now)
        {
            if (prefab == null) return new Prototype();
            Transform root = prefab.transform;
            var points = new List<Vector3>();
            var uvs = new List<Vector2>();
            var kinds = new List<Opacity> { Opacity.Solid, Opacity.Glass };
            var corners = new List<List<int>> { new List<int>(), new List<int>() }; // by kind
            foreach (Renderer renderer in Renderers.DrawersBelow(root).OfType<MeshRenderer>())
            {
                Mesh mesh = Renderers.MeshOf(renderer);
                if (mesh == null) continue;
                MeshGeometry geometry = MeshGeometry.Of(mesh);
                if (geometry == null)
                {
                    Debug.LogWarning("gazecue: gaze goes through the trees '" + prefab.name + "', whose mesh the graphics API does not give back; tick Read/Write", terrain);
                    continue;
                }
                var opacities = new Opacities(renderer);
                opacities.Notice(now);
                bool hasHoles = opacities.Each.Any(each => each.HasHoles) && geometry.Uvs.Length == geometry.Vertices.Length;
                for (int index = 0; index < opacities.Each.Length && index < geometry.Corners.Length; index++)
                {
                    Opacity opacity = opacities.Each[index].HasHoles && !hasHoles ? Opacity.Solid : opacities.Each[index];
                    if (!kinds.Exists(each => each.Key == opacity.Key))
                    {
                        kinds.Add(opacity);
                        corners.Add(new List<int>());
                    }
                    corners[kinds.FindIndex(each => each.Key == opacity.Key)].AddRange(geometry.Corners[index].Select(corner => points.Count + corner));
                }
                uvs.AddRange(hasHoles ? geometry.Uvs : new Vector2[geometry.Vertices.Length]);
                Matrix4x4 intoTree = Matrix4x4.Scale(root.localScale) * root.worldToLocalMatrix * renderer.transform.localToWorldMatrix;
                foreach (Vector3 vertex in geometry.Vertices) points.Add(intoTree.MultiplyPoint3x4(vertex));
            }
            List<Piece> pieces = Enumerable.Range(0, kinds.Count).Where(kind => corners[kind].Count > 0)
                .Select(kind => Piece.Of(prefab.name, corners[kind], points.Count, index => points[index], kinds[kind], () => uvs)).ToList();
            // Bark as a part of its own would halve the trees that fit.
            int leaves = pieces.FindIndex(piece => piece.Mesh.Mask != null);
            Predicate<Piece> isBark = piece => !piece.Glass && piece.Mesh.Mask == null;
            if (leaves >= 0)
            {
                foreach (Piece bark in pieces.FindAll(isBark)) pieces[leaves] = pieces[leaves].Joined(prefab.name, bark);
                pieces.RemoveAll(isBark);
            }
            return new Prototype { Pieces = pieces, Turns = prefab.GetComponent<LODGroup>() != null };
        }
    }
}
