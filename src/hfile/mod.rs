//! The hfile layer.
