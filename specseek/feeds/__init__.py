"""Files in and out: product feeds as people have them, and exports that import back."""
