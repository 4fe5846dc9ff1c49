"""The reference simulator: stock C MuJoCo and OpenGL, with the maker's robot and none of the fast path's shortcuts."""
