title: "Table 5: STAS combined with PacSum"
source: Xu et al. (2020), Tables 1 and 5
datasets: [cnndm, nyt]
rows: [pacsum_original, pacsum_bert, stas, stas_pacsum]
claims:
  - id: combination_beats_stas
    text: The combination beats STAS
    first: stas_pacsum
    second: stas
    datasets: [cnndm, nyt]
  - id: combination_beats_pacsum
    text: The combination beats PacSum
    first: stas_pacsum
    second: pacsum_bert
    datasets: [cnndm, nyt]
