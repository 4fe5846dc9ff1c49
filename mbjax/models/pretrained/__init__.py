"""Published weights in the Hugging Face layout, read without PyTorch."""
