"""Correct implementations in each accepted form, from which the tests derive variations and mistakes by edits."""

from logreg.checker.calling.loading import load_cells
from logreg.checker.checks.evaluation import evaluate_submission

CLASS = """
import numpy as np

class Model:
    def __init__(self, lr=0.1, n_iters=1000):
        self.lr, self.n_iters = lr, n_iters

    def sigmoid(self, z):
        return 1 / (1 + np.exp(-z))

    def compute_cost(self, y, p):
        return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

    def fit(self, X, y):
        n, d = X.shape
        w, b = np.zeros(d), 0.0
        for epoch in range(self.n_iters):
            p = self.sigmoid(X @ w + b)
            error = p - y
            dw, db = X.T @ error / n, np.sum(error) / n
            w, b = w - self.lr * dw, b - self.lr * db
        self.w, self.b = w, b

    def predict(self, X):
        return (self.sigmoid(X @ self.w + self.b) > 0.5).astype(int)
"""

FUNCTIONS = """
import numpy as np

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def compute_cost(X, y, w, b):
    p = sigmoid(X @ w + b)
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

def compute_gradient(X, y, w, b):
    n, d = X.shape
    p = sigmoid(X @ w + b)
    error = p - y
    dw, db = X.T @ error / n, np.sum(error) / n
    return dw, db

def gradient_descent(X, y, w, b, lr, n_iters):
    for epoch in range(n_iters):
        dw, db = compute_gradient(X, y, w, b)
        w, b = w - lr * dw, b - lr * db
    return w, b

def predict(X, w, b):
    return (sigmoid(X @ w + b) > 0.5).astype(int)
"""

# The caller adds the column of ones, and theta and y are columns.
THETA = """
import numpy as np

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def costFunction(theta, X, y, lam):
    m, p = len(y), sigmoid(X @ theta)
    J = -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)) + lam / (2 * m) * np.sum(theta[1:] ** 2)
    error = p - y.reshape(-1, 1)
    grad = X.T @ error / m
    grad[1:] += lam / m * theta[1:]
    return J, grad

def gradientDescent(X, y, theta, alpha, num_iters, lam):
    history = []
    for epoch in range(num_iters):
        J, grad = costFunction(theta, X, y, lam)
        theta = theta - alpha * grad
        history.append(J)
    return theta, history
"""

MINIBATCH = """
import numpy as np

class Model:
    def __init__(self, eta=0.1, epochs=50, batch_size=32):
        self.eta, self.epochs, self.batch_size = eta, epochs, batch_size

    def fit(self, X, y):
        n, d = X.shape
        self.w, self.b = np.zeros(d), 0.0
        for epoch in range(self.epochs):
            order = np.random.permutation(n)
            X_shuffled, y_shuffled = X[order], y[order]
            for start in range(0, n, self.batch_size):
                rows = slice(start, start + self.batch_size)
                p = 1 / (1 + np.exp(-X_shuffled[rows] @ self.w - self.b))
                error = p - y_shuffled[rows]
                self.w -= self.eta * X_shuffled[rows].T @ error / len(error)
                self.b -= self.eta * error.mean()
        return self
"""

SGD = """
import math
import random

def train(data, labels, eta, epochs):
    w, b = [0.0] * len(data[0]), 0.0
    order = list(range(len(data)))
    for epoch in range(epochs):
        random.shuffle(order)
        for i in order:
            x = [float(value) for value in data[i]]
            p = 1 / (1 + math.exp(-max(-30, min(30, b + sum(u * v for u, v in zip(w, x))))))
            error = p - float(labels[i])
            w = [u - eta * error * v for u, v in zip(w, x)]
            b -= eta * error
    return w, b
"""


def edit_source(source, *edits):
    """Apply (old, new) pairs. Each must match, so that a test cannot silently check the unedited source."""
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return source


def evaluate_source(source, *edits):
    return evaluate_submission(load_cells([edit_source(source, *edits)], "homework.py"))[0]
