# ray job submit --runtime-env cluster/runtime-env.yaml --working-dir . -- python jobs/score.py ...
# The image must hold ray[default] and torch: a runtime environment installs without a cache, and they are large.
pip:
  # Without a version, pip keeps the image's Ray and adds what these parts of it import, such as pandas.
  - ray[data,train]
  - beautifulsoup4>=4.13
  - click>=8.2
  - filelock>=3.13
  - huggingface-hub>=1.0
  - Jinja2>=3.1
  - lxml>=5.0
  - matplotlib>=3.9
  - numpy>=2.0
  - nupunkt>=0.8
  - openai>=2
  - peft>=0.17
  - psutil>=6
  - pyarrow>=21
  - pydantic>=2.12
  - pypdfium2>=5
  - PyStemmer>=3.0
  - python-docx>=1.2
  - PyYAML>=6
  - rapidfuzz>=3.9
  - rich>=13
  - safetensors>=0.5
  - scikit-learn>=1.6
  - scipy>=1.13
  - sentencepiece>=0.2
  - spacy>=3.8,<3.9
  - tokenizers>=0.22
  - transformers>=5.0
