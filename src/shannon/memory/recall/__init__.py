"""Finding what bears on a text: by its words, and by its meaning when the model is there."""
