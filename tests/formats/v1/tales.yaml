format: 1
stories:
  - title: The Spare Lamp
    author: A language model
    ebook: 1
    split: train
    summaries:
      - url: https://example.org/plot/1
        selector: "#plot p"
        licence: MIT
  - title: Middle C
    author: A language model
    ebook: 2
    split: validation
    summaries:
      - url: https://example.org/plot/2
        selector: "#plot p"
        licence: MIT
