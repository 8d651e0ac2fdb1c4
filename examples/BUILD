exports_files([
    "classifier/model.py",
    "classifier/train.py",
])
