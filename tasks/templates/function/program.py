def predict(x):
    return 1.0 * x + 1.0
