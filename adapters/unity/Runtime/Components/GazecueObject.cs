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

        [Tooltip("Empty takes the GameObject's name. One that is taken gets a number.")]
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
        [Tooltip("For a room or a shelf: makes each child that draws something an Object of its own.")]
        public bool childrenAreObjects;
        [Tooltip("The engine has a point cloud for this id, in this Transform's local frame.")]
        public bool holdsPointCloud;

        static readonly List<GazecueObject> present = new List<GazecueObject>();
        static readonly HashSet<string> claimed = new HashSet<string>();
        static readonly List<string> gone = new List<string>();
        static int arrangement; // changes whenever an object's parent may have

        [NonSerialized] Bounds bounds;
        [NonSerialized] Branch branch;
        [NonSerialized] ObjectParts parts;
        [NonSerialized] BoxCollider box;
        [NonSerialized] SphereCollider sphere;
        [NonSerialized] string sentId, claimedAs;
        [NonSerialized] bool measured, isFitted, isWhole, hadParts, hasFinalId, hasFailed;
        [NonSerialized] int seenArrangement = -1;
        [NonSerialized] Transform carrier;
        [NonSerialized] GazecueObject parent;
        [NonSerialized] Vector3 position, scale;
        [NonSerialized] Quaternion rotation;

        /// <summary>As the engine knows it.</summary>
        public string Id
        {
            get
            {
                Claim();
                return sentId ?? WantedId;
            }
        }

        string WantedId { get { return string.IsNullOrEmpty(id) ? name : id; } }

        public Vector3 Centre { get { return transform.TransformPoint(Fitted.center); } }

        /// <summary>The point that the engine knows as its position.</summary>
        internal Vector3 Anchor { get { return HasParts || IsGroup ? transform.position : Centre; } }

        // All its meshes belong to Objects below it, so it has no shape of its own.
        bool IsGroup { get { return shape == Shape.Meshes && !HasParts && isWhole && !holdsPointCloud; } }

        /// <summary>Where a point in the frame of its parent, as the engine knows that, is in the world now.</summary>
        internal Vector3 FromParent(Vector3 local)
        {
            if (parent != null) return parent.Anchor + parent.transform.rotation * local;
            return carrier != null ? carrier.position + carrier.rotation * local : local;
        }

        internal float Radius { get { return Vector3.Scale(Fitted.extents, transform.lossyScale).magnitude; } }

        bool HasParts { get { return parts != null && parts.Count > 0; } }

        bool IsMeshes { get { return shape == Shape.Meshes && !holdsPointCloud; } }

        // Fitted only when asked for, since few Objects that are meshes ever are.
        Bounds Fitted
        {
            get
            {
                if (!isFitted) Fit();
                return bounds;
            }
        }

        /// <summary>
        /// Reads the meshes here and below, or fits a box or sphere to a BoxCollider, a SphereCollider
        /// or else those meshes. Changes are noticed anyway; this makes it happen in this frame.
        /// </summary>
        public void Measure()
        {
            foreach (Renderer renderer in GetComponentsInChildren<Renderer>(true))
                if (Renderers.MeshOf(renderer) != null) KnownMesh.Of(Renderers.MeshOf(renderer)).Forget();
            KnownMaterial.ForgetAll();
            branch?.Release();
            measured = false;
            Fit();
        }

        internal static void DescribeAll(SceneOutbox scene, Transform head, Transform rig)
        {
            var now = new Moment { Time = Time.unscaledTimeAsDouble, Eye = head.position, Rig = rig != null ? rig : head.parent != null ? head.parent : head };
            bool hasOnset = scene.HasOnset;
            // Ids and settings are read now, so that a script may set them after Instantiate.
            for (int index = 0; index < present.Count; index++)
            {
                GazecueObject each = present[index];
                try { each.Notice(hasOnset && each.competes ? now.Urgent() : now); }
                catch (Exception error) { each.Fail(error); }
            }
            TreeSource.ChooseAll(now.Eye);
            MeshGeometry.ForgetAll();
            for (int index = present.Count - 1; index >= 0; index--)
                try { present[index].ReadPose(); }
                catch (Exception error) { present[index].Fail(error); }
            foreach (string goneId in gone) scene.Remove(goneId);
            gone.Clear();
            for (int index = present.Count - 1; index >= 0; index--)
                try { present[index].Describe(scene, head, rig); }
                catch (Exception error) { present[index].Fail(error); }
        }

        // Gaze, trials and the other Objects go on.
        void Fail(Exception error)
        {
            if (!hasFailed) Debug.LogError("gazecue: '" + Id + "' could not be sent: " + error, this);
            hasFailed = true;
        }

        // A scene saved by 0.1 has no savedBy, and must stay as it was.
        [SerializeField, HideInInspector] int savedBy;
        void ISerializationCallbackReceiver.OnBeforeSerialize() { savedBy = 2; }
        void ISerializationCallbackReceiver.OnAfterDeserialize() { if (savedBy == 0) sendsParent = false; }

        void OnEnable()
        {
            branch = new Branch(transform);
            parts = new ObjectParts(branch.Sources, gone);
            isFitted = measured = hadParts = hasFinalId = hasFailed = false;
            present.Add(this);
            TellObjectAbove();
            arrangement++;
        }

        void OnDisable()
        {
            present.Remove(this);
            arrangement++;
            parts.TakeBack();
            branch.Release();
            branch = null;
            if (sentId == null) return;
            gone.Add(sentId);
            claimed.Remove(sentId);
            sentId = null;
        }

        void OnDestroy() { TellObjectAbove(); }

        void OnTransformParentChanged() { arrangement++; }

        // What is drawn here is no longer a part of it, or is so again.
        void TellObjectAbove()
        {
            GazecueObject other = null;
            for (Transform above = transform.parent; above != null && !above.TryGetComponent(out other);) above = above.parent;
            if (other != null && other.IsMeshes) other.measured = false;
        }

        void Notice(Moment now)
        {
            if (!hasFinalId && Id != WantedId)
                Debug.LogWarning("gazecue: two objects have the id '" + WantedId + "', so this one is '" + sentId + "'; name it to be sure of its id in every run", this);
            hasFinalId = true;
            if (branch.LookOver(now) || !measured)
            {
                if (childrenAreObjects) MarkChildren();
                branch.Gather(now, IsMeshes);
                measured = true;
                isFitted = false;
            }
            if (!IsMeshes && (box != null || sphere != null) && branch.HasEndedRound) Fit();
            foreach (PartSource source in branch.Sources)
            {
                source.Follow(now);
                if (source.Warning == null) continue;
                Debug.LogWarning("gazecue: '" + Id + "' " + source.Warning, this);
                source.Warning = null;
            }
        }

        void MarkChildren()
        {
            var taken = new HashSet<string>(present.ConvertAll(each => each.sentId ?? each.WantedId));
            for (int index = 0; index < transform.childCount; index++)
            {
                GameObject child = transform.GetChild(index).gameObject;
                if (child.GetComponent<GazecueObject>() != null || child.GetComponent<GazecueHeadset>() != null
                    || Renderers.DrawersBelow(child.transform).Count == 0) continue;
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

        void ReadPose()
        {
            bool wasSent = IsSent;
            if (parts.Update()) isFitted = false;
            hadParts = IsMeshes && (hadParts || HasParts);
            if (wasSent != IsSent) arrangement++;
            if (wasSent && !IsSent) gone.Add(sentId);
            position = Anchor;
            rotation = transform.rotation;
            scale = transform.lossyScale;
        }

        // A parent that only marks its children is no object itself.
        bool IsSent { get { return !childrenAreObjects || HasParts; } }

        void Describe(SceneOutbox scene, Transform head, Transform rig)
        {
            if (!IsSent) return;
            if (seenArrangement != arrangement) FindRelatives(head, rig);
            var traits = new ObjectTraits { Competes = competes, Hides = hides, Visible = visible, IncludesChildren = isWhole };
            Vector3 size = Vector3.Scale(HasParts || IsGroup ? Vector3.one : Fitted.size, Vector3.Max(scale, -scale));
            float longest = size.Longest();
            if (!(longest > 0)) // scaled to nothing, as when it pops in
            {
                scene.Remove(sentId);
                parts.TakeBack();
                return;
            }
            if (HasParts)
            {
                if (!parts.Dress(ref traits, transform, scale))
                {
                    // An idle trail or fire must not make the Objects below it invisible too.
                    traits.Visible = parts.Describe(scene, sentId, position, rotation, traits) || (isWhole && visible);
                    traits.IncludesChildren = true;
                }
            }
            else if (shape == Shape.Sphere && !holdsPointCloud) traits.Radius = longest / 2;
            else if (!IsGroup) traits.Size = size.ToVec3();
            if (hadParts && !HasParts && !IsGroup) traits.Visible = false; // all that it drew has gone
            if (holdsPointCloud) traits.Scale = scale.ToVec3();

            if (parent != null) scene.PlaceBelow(sentId, position, rotation, traits, parent.sentId, parent.position, parent.rotation);
            else if (carrier != null)
                scene.PlaceBelow(sentId, position, rotation, traits, carrier == head ? ObjectTraits.Head : ObjectTraits.Rig, carrier.position, carrier.rotation);
            else scene.Place(sentId, position.ToVec3(), rotation.ToQuat(), traits);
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

        void Fit()
        {
            TryGetComponent(out box);
            TryGetComponent(out sphere);
            Bounds fitted = box != null ? new Bounds(box.center, box.size)
                : sphere != null ? new Bounds(sphere.center, Vector3.one * (2 * sphere.radius))
                : Renderers.BoundsBelow(transform) ?? new Bounds(Vector3.zero, Vector3.one);
            // The engine takes the object's position as a cloud's origin.
            bounds = holdsPointCloud ? new Bounds(Vector3.zero, 2 * Vector3.Max(-fitted.min, fitted.max)) : fitted;
            isFitted = true;
        }

        // Until its first frame ends, a script may still rename it.
        void Claim()
        {
            if (branch == null || hasFinalId || (sentId != null && claimedAs == WantedId)) return;
            if (sentId != null) claimed.Remove(sentId);
            sentId = claimedAs = WantedId;
            for (int number = 2; !claimed.Add(sentId); number++) sentId = claimedAs + " " + number;
        }
    }
}
