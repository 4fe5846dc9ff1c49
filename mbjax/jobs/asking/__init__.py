"""SimVQA: questions about stored episodes, answered from their states and their segmentation."""
