#if UNITY_ANDROID && !UNITY_EDITOR
using System.Linq;
using UnityEngine.Android;
#endif

namespace Gazecue
{
    /// <summary>Standalone headsets give no gaze until the subject allows it.</summary>
    public static class EyeTrackingPermission
    {
        /// <summary>Meta's, Pico's and Android XR's. A headset ignores those that it does not know.</summary>
        public static readonly string[] Names =
        {
            "com.oculus.permission.EYE_TRACKING",
            "com.picovr.permission.EYE_TRACKING",
            "android.permission.EYE_TRACKING_FINE",
        };

#if UNITY_ANDROID && !UNITY_EDITOR
        internal static bool IsMissing { get { return !Names.Any(Permission.HasUserAuthorizedPermission); } }

        internal static void Request()
        {
            if (IsMissing) Permission.RequestUserPermissions(Names);
        }
#else
        internal static bool IsMissing { get { return false; } }

        internal static void Request() { }
#endif
    }
}
