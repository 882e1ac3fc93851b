# The rows that end every news table.
rows:
  - id: lead3
    label: LEAD-3
    method: lead
    published:
      cnndm: {test: [40.50, 17.70, 36.70]}
      nyt: {test: [35.50, 17.20, 32.00]}
  - id: random
    label: random
    method: random
