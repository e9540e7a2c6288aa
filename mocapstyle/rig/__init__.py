"""From any humanoid rig to the canonical skeleton."""
