exports_files(["classifier/model.py"])
