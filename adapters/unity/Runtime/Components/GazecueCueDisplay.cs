using System;
using UnityEngine;

namespace Gazecue
{
    /// <summary>Shows this object's cues: highlights, grows or moves it, and points the way to turn.</summary>
    [AddComponentMenu("Gazecue/Cue Display")]
    [RequireComponent(typeof(GazecueObject))]
    [DisallowMultipleComponent]
    [DefaultExecutionOrder(9000)] // after what moves the object, and before the headset sends it
    public sealed class GazecueCueDisplay : MonoBehaviour, ISerializationCallbackReceiver
    {
        public Color highlightColour = new Color(1, 0.85f, 0.2f, 1);
        [Tooltip("While the object is out of view, show an arrow in front of the head.")]
        public bool showsArrow = true;
        [Tooltip("With left, right, up or down while the object is out of view, then with nothing.")]
        public TextEvent onTurn = new TextEvent();

        const float ArrowDistanceM = 1.5f, ArrowOffCentreDeg = 12, ArrowDeg = 5;
        static FlashBudget budget = new FlashBudget();

        [NonSerialized] GazecueObject target;
        [NonSerialized] CueMotion motion;
        [NonSerialized] Highlight highlight;
        [NonSerialized] Transform arrow;
        [NonSerialized] string shownTurn = "";

        /// <summary>The strength that is drawn now, which may trail a cue's because of the flash budget.</summary>
        public float ShownHighlight { get; private set; }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void StartAfresh() { budget = new FlashBudget(); } // the clock starts again with each Play

        // A scene saved by 0.1 has no savedBy, and must stay as it was.
        [SerializeField, HideInInspector] int savedBy;
        void ISerializationCallbackReceiver.OnBeforeSerialize() { savedBy = 2; }
        void ISerializationCallbackReceiver.OnAfterDeserialize() { if (savedBy == 0) showsArrow = false; }

        void OnEnable()
        {
            target = GetComponent<GazecueObject>();
            motion = new CueMotion(target);
        }

        void OnDisable()
        {
            motion.Undo();
            ShowHighlight(0);
            ShowTurn("", null);
        }

        void LateUpdate()
        {
            GazecueHeadset headset = GazecueHeadset.Current;
            Cue shown = null; // an object has one guide at a time
            if (headset != null)
                foreach (Cue cue in headset.Events.Cues)
                    if (cue.ObjectId == target.Id) shown = cue;
            motion.Follow(shown, headset != null ? headset.transform : null, Time.unscaledDeltaTime);

            float strength = shown != null ? shown.Highlight : 0;
            string turn = shown?.Turn ?? "";
            bool flashes = strength > ShownHighlight || (turn != "" && turn != shownTurn);
            if (flashes && !budget.Take(Time.unscaledTimeAsDouble))
            {
                strength = Mathf.Min(strength, ShownHighlight);
                if (turn != shownTurn) turn = "";
            }
            ShowHighlight(strength);
            ShowTurn(turn, headset);
        }

        void ShowHighlight(float strength)
        {
            ShownHighlight = strength;
            if (strength > 0) (highlight = highlight ?? new Highlight(transform)).Draw(highlightColour, strength);
            else
            {
                highlight?.Dispose();
                highlight = null;
            }
        }

        void ShowTurn(string turn, GazecueHeadset headset)
        {
            if (turn == shownTurn) return;
            shownTurn = turn;
            if (arrow != null) HeadSigns.Destroy(arrow);
            arrow = null;
            if (showsArrow && turn != "")
            {
                Quaternion way = Quaternion.AngleAxis(90 * Array.IndexOf(new[] { "right", "up", "left", "down" }, turn), Vector3.forward);
                arrow = HeadSigns.Arrow(highlightColour);
                arrow.SetParent(headset.transform, false);
                arrow.localRotation = way;
                arrow.localPosition = way * new Vector3(Mathf.Tan(ArrowOffCentreDeg * Mathf.Deg2Rad), 0, 1) * ArrowDistanceM;
                arrow.localScale = Vector3.one * (ArrowDistanceM * ArrowDeg * Mathf.Deg2Rad);
            }
            onTurn.Invoke(turn);
        }
    }
}
