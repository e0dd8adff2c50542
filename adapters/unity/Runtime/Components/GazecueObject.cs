using System;
using System.Collections.Generic;
using UnityEngine;

namespace Gazecue
{
    /// <summary>Makes a GameObject, with all that is below it, known to the engine while it is enabled.</summary>
    [AddComponentMenu("Gazecue/Object")]
    [DisallowMultipleComponent]
    public sealed class GazecueObject : MonoBehaviour, ISerializationCallbackReceiver
    {
        public enum Shape { Box, Sphere, Meshes }

        [Tooltip("Empty takes the GameObject's name. Unique in the scene.")]
        public string id = "";
        public Shape shape = Shape.Meshes;
        [Tooltip("Off for walls and the like, which only hide what is behind them.")]
        public bool competes = true;
        [Tooltip("Off for glass: looks go through it. Meshes with a transparent material are glass anyway.")]
        public bool hides = true;
        [Tooltip("Off for a thing not shown yet. Meshes also follow their renderers.")]
        public bool visible = true;
        [Tooltip("Tell the engine which Object, rig or head carries this one. Looks at it then count for that Object too.")]
        public bool sendsParent = true;
        [Tooltip("For a room or a shelf: makes each child that has a renderer an Object of its own.")]
        public bool childrenAreObjects;
        [Tooltip("The engine has a point cloud for this id, in this Transform's local frame.")]
        public bool holdsPointCloud;

        const int MaxIdLength = 128;
        const float Flat = 1e-6f; // the engine takes no scale of zero
        static readonly List<GazecueObject> present = new List<GazecueObject>();
        static readonly HashSet<string> claimed = new HashSet<string>();
        static readonly List<string> gone = new List<string>();
        static int arrangement; // changes whenever an object's parent may have

        [NonSerialized] Bounds bounds;
        [NonSerialized] List<Part> parts = new List<Part>();
        [NonSerialized] string sentId;
        [NonSerialized] bool measured, isWhole;
        [NonSerialized] int seenArrangement = -1;
        [NonSerialized] Transform carrier;
        [NonSerialized] GazecueObject parent;
        [NonSerialized] Vector3 position, scale;
        [NonSerialized] Quaternion rotation;

        public string Id { get { return string.IsNullOrEmpty(id) ? name : id; } }

        public Vector3 Centre { get { return transform.TransformPoint(bounds.center); } }

        /// <summary>The point that the engine knows as its position.</summary>
        internal Vector3 Anchor { get { return parts.Count > 0 || IsGroup ? transform.position : Centre; } }

        // All its meshes belong to Objects below it, so it has no shape of its own.
        bool IsGroup { get { return shape == Shape.Meshes && parts.Count == 0 && isWhole && !holdsPointCloud; } }

        /// <summary>Where a point in the frame of its parent, as the engine knows that, is in the world now.</summary>
        internal Vector3 FromParent(Vector3 local)
        {
            if (parent != null) return parent.Anchor + parent.transform.rotation * local;
            return carrier != null ? carrier.position + carrier.rotation * local : local;
        }

        internal float Radius { get { return Vector3.Scale(bounds.extents, transform.lossyScale).magnitude; } }

        /// <summary>
        /// Reads the meshes here and below, or fits a box or sphere to a BoxCollider, a SphereCollider
        /// or else those meshes. Call it if they change.
        /// </summary>
        public void Measure() { Measure(true); }

        internal static void DescribeAll(SceneOutbox scene, Transform head, Transform rig)
        {
            // Ids and settings are read now, so that a script may set them after Instantiate.
            for (int index = 0; index < present.Count; index++)
                if (!present[index].measured) present[index].Measure(false);
            foreach (string goneId in gone) scene.Remove(goneId);
            gone.Clear();
            for (int index = present.Count - 1; index >= 0; index--) present[index].ReadPose();
            for (int index = present.Count - 1; index >= 0; index--) present[index].Describe(scene, head, rig);
        }

        // A scene saved by 0.1 has no savedBy, and must stay as it was.
        [SerializeField, HideInInspector] int savedBy;
        void ISerializationCallbackReceiver.OnBeforeSerialize() { savedBy = 2; }
        void ISerializationCallbackReceiver.OnAfterDeserialize() { if (savedBy == 0) sendsParent = false; }

        void OnEnable()
        {
            bounds = FittedBounds();
            measured = false;
            present.Add(this);
            arrangement++;
        }

        void OnDisable()
        {
            present.Remove(this);
            arrangement++;
            TakeBackParts();
            if (sentId == null) return;
            gone.Add(sentId);
            claimed.Remove(sentId);
            sentId = null;
        }

        void OnTransformParentChanged() { arrangement++; }

        void Measure(bool afresh)
        {
            measured = true;
            if (childrenAreObjects) MarkChildren();
            bounds = FittedBounds();
            TakeBackParts();
            var unreadable = new SortedSet<string>();
            parts = shape == Shape.Meshes && !holdsPointCloud ? ObjectParts.Of(transform, unreadable, afresh) : new List<Part>();
            if (unreadable.Count > 0)
                Debug.LogWarning("gazecue: '" + Id + "' goes with a box in place of the mesh " + string.Join(", ", unreadable)
                    + ", which cannot be read; tick Read/Write in its import settings, or untick Batching Static", this);
        }

        void MarkChildren()
        {
            var taken = new HashSet<string>(present.ConvertAll(each => each.Id));
            for (int index = 0; index < transform.childCount; index++)
            {
                GameObject child = transform.GetChild(index).gameObject;
                if (child.GetComponent<GazecueObject>() != null || child.GetComponent<GazecueHeadset>() != null
                    || child.GetComponentsInChildren<Renderer>(true).Length + child.GetComponentsInChildren<Terrain>(true).Length == 0) continue;
                var added = child.AddComponent<GazecueObject>();
                added.id = child.name;
                for (int number = 2; !taken.Add(added.id); number++) added.id = child.name + " " + number;
                added.shape = shape;
                added.competes = competes;
                added.hides = hides;
                added.sendsParent = sendsParent;
                added.enabled = true;
            }
        }

        void TakeBackParts()
        {
            foreach (Part part in parts)
            {
                if (part.Id != null) gone.Add(part.Id);
                part.Id = null;
            }
        }

        void ReadPose()
        {
            if (sentId == null && !Claim(Id)) return;
            position = Anchor;
            rotation = transform.rotation;
            scale = transform.lossyScale;
        }

        // A parent that only marks its children is no object itself.
        bool IsSent { get { return !childrenAreObjects || parts.Count > 0; } }

        void Describe(SceneOutbox scene, Transform head, Transform rig)
        {
            if (!IsSent) return;
            if (seenArrangement != arrangement) FindRelatives(head, rig);
            var traits = new ObjectTraits { Competes = competes, Hides = hides, Visible = visible, IncludesChildren = isWhole };
            Vector3 size = Vector3.Scale(parts.Count > 0 || IsGroup ? Vector3.one : bounds.size, Vector3.Max(scale, -scale));
            float longest = Mathf.Max(size.x, Mathf.Max(size.y, size.z));
            if (!(longest > 0)) // scaled to nothing, as when it pops in
            {
                scene.Remove(sentId);
                TakeBackParts();
                return;
            }
            if (parts.Count == 1 && parts[0].Frame == transform && parts[0].Mesh != null) Dress(ref traits, parts[0], scale);
            else if (parts.Count > 0)
            {
                traits.IncludesChildren = true;
                traits.Visible = false;
                for (int index = 0; index < parts.Count; index++) traits.Visible |= DescribePart(scene, index);
            }
            else if (shape == Shape.Sphere && !holdsPointCloud) traits.Radius = longest / 2;
            else if (!IsGroup) traits.Size = size.ToVec3();
            if (holdsPointCloud) traits.Scale = scale.ToVec3();

            if (parent != null) Place(scene, sentId, position, rotation, traits, parent.sentId, parent.position, parent.rotation);
            else if (carrier != null)
                Place(scene, sentId, position, rotation, traits, carrier == head ? ObjectTraits.Head : ObjectTraits.Rig, carrier.position, carrier.rotation);
            else scene.Place(sentId, position.ToVec3(), rotation.ToQuat(), traits);
        }

        /// <returns>Whether the part is shown.</returns>
        bool DescribePart(SceneOutbox scene, int index)
        {
            Part part = parts[index];
            bool inWorld = ReferenceEquals(part.Frame, null);
            if ((part.Renderer == null && part.Terrain == null) || (!inWorld && part.Frame == null)) // destroyed
            {
                if (part.Id != null) scene.Remove(part.Id);
                return false;
            }
            if (part.Id == null)
            {
                string suffix = "/" + index;
                part.Id = sentId.Substring(0, Math.Min(sentId.Length, MaxIdLength - suffix.Length)) + suffix;
            }
            var traits = new ObjectTraits { Hides = hides, Visible = visible };
            Dress(ref traits, part, inWorld ? Vector3.one : part.Frame.lossyScale);
            // Unity neither turns nor scales a terrain.
            Vector3 at = part.Terrain != null ? part.Terrain.GetPosition() : inWorld ? part.Box.center : part.Frame.TransformPoint(part.Box.center);
            Place(scene, part.Id, at, inWorld ? Quaternion.identity : part.Frame.rotation, traits, sentId, position, rotation);
            return traits.Visible;
        }

        static void Dress(ref ObjectTraits traits, Part part, Vector3 scale)
        {
            traits.Hides &= part.Hides;
            traits.Visible &= part.IsShown;
            traits.Mesh = part.Mesh;
            if (part.Mesh != null) traits.Scale = new Vec3(NotZero(scale.x), NotZero(scale.y), NotZero(scale.z));
            else traits.Size = Vector3.Max(Vector3.Scale(part.Box.size, Vector3.Max(scale, -scale)), Vector3.one * Flat).ToVec3();
        }

        static float NotZero(float factor) { return Math.Abs(factor) < Flat ? Flat : factor; }

        static void Place(SceneOutbox scene, string id, Vector3 at, Quaternion turned, ObjectTraits traits, string parentId, Vector3 parentAt, Quaternion parentTurned)
        {
            Quaternion intoParent = Quaternion.Inverse(parentTurned);
            traits.Parent = parentId;
            scene.Place(id, (intoParent * (at - parentAt)).ToVec3(), (intoParent * turned).ToQuat(), traits);
        }

        void FindRelatives(Transform head, Transform rig)
        {
            seenArrangement = arrangement;
            isWhole = Array.Exists(GetComponentsInChildren<GazecueObject>(), below => below != this && below.sendsParent && below.sentId != null);
            parent = null;
            carrier = null;
            if (!sendsParent) return;
            for (Transform above = transform; above != null && parent == null && carrier == null; above = above.parent)
            {
                var other = above.GetComponent<GazecueObject>();
                if (other != null && other != this && other.sentId != null && other.IsSent) parent = other;
                else if (above == head || above == rig) carrier = above;
            }
        }

        /// <summary>The head or the rig is another Transform now.</summary>
        internal static void ForgetCarriers() { arrangement++; }

        Bounds FittedBounds()
        {
            var box = GetComponent<BoxCollider>();
            var sphere = GetComponent<SphereCollider>();
            Bounds fitted = box != null ? new Bounds(box.center, box.size)
                : sphere != null ? new Bounds(sphere.center, Vector3.one * (2 * sphere.radius))
                : MeshBounds();
            // The engine takes the object's position as a cloud's origin.
            return holdsPointCloud ? new Bounds(Vector3.zero, 2 * Vector3.Max(-fitted.min, fitted.max)) : fitted;
        }

        bool Claim(string wanted)
        {
            if (!claimed.Add(wanted))
            {
                Debug.LogError("gazecue: two objects have the id '" + wanted + "', so this one is left out", this);
                enabled = false;
                return false;
            }
            sentId = wanted;
            return true;
        }

        Bounds MeshBounds()
        {
            Bounds? all = null;
            foreach (Renderer part in GetComponentsInChildren<Renderer>())
            {
                // Batched and skinned meshes have their local bounds in another frame.
                bool inWorld = part.isPartOfStaticBatch || part is SkinnedMeshRenderer;
                Bounds own = inWorld ? part.bounds : part.localBounds;
                for (int corner = 0; corner < 8; corner++)
                {
                    var side = new Vector3((corner & 1) * 2 - 1, (corner & 2) - 1, (corner & 4) / 2 - 1);
                    Vector3 point = own.center + Vector3.Scale(own.extents, side);
                    if (inWorld || part.transform != transform)
                        point = transform.InverseTransformPoint(inWorld ? point : part.transform.TransformPoint(point));
                    Bounds grown = all ?? new Bounds(point, Vector3.zero);
                    grown.Encapsulate(point);
                    all = grown;
                }
            }
            return all ?? new Bounds(Vector3.zero, Vector3.one);
        }
    }
}
