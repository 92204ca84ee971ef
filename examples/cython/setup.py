"""Build the example: ``python setup.py build_ext --inplace``. Nothing of fastinv is linked."""

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

setup(ext_modules=cythonize(Extension("*", ["*.pyx"], include_dirs=[np.get_include()])))
