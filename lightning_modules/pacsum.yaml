# The recipes of PacSum's encoders, laid out as in stas.yaml.
quick:
  settings:
    pacsum:
      bert: sentence-transformers/all-MiniLM-L6-v2
      roberta: distilbert/distilroberta-base
      roberta_layers: 1
      roberta_articles: 400
      frozen: true
      steps: 300
      batch_size: 128
      micro_batch_size: 128
      lr: 1.0e-3
  bundled:
    pacsum: {bert: hashing, roberta: hashing, steps: 50}
  # For model.encoder=hashing, which promises that nothing is downloaded.
  hashing:
    pacsum: {bert: hashing, roberta: hashing}

laptop:
  extends: quick
  settings:
    pacsum: {roberta_articles: 1500, steps: 1000}

# The fine-tuning's length was not published. docs/methods/stas.md says which values are ours.
paper:
  settings:
    pacsum:
      bert: google-bert/bert-base-uncased
      roberta: FacebookAI/roberta-base
      frozen: false
      steps: 100000
      batch_size: 20
      micro_batch_size: 20
      lr: 4.0e-6
