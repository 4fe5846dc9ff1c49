"""One seam over three MuJoCo back ends."""
