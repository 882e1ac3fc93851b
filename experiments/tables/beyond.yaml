title: "Beyond the papers: expected coverage and STAS+"
source: Xu et al. (2020), Table 1; none is of expected coverage or STAS+
kind: beyond
datasets: [cnndm, fiction]
ours: coverage
notes:
  - >-
    Expected coverage has the constants that `summarize` ships with, which were tuned on
    CNN/DailyMail's and SQuALITY's validation splits. On news it reads no training
    summary. On fiction it learns from the training split. Ablations are not tuned again.
  - >-
    Faults are found by the rules that expected coverage is penalised by, so its own rates flatter
    it. An orphan opens with a pronoun, and the sentence before it was not picked.
  - >-
    "Lead, as long" is each article's opening, cut to the words that expected coverage picked from
    it. A human summary is scored against the story's others and has no word limit.
rows:
  - coverage
  - coverage_learned
  - readable
  - {id: stas_plus, genre: news}
  - {id: stas, genre: news}
  - {id: pacsum_tfidf, genre: news, label: "PacSum, tf-idf", method: pacsum}
  - {id: ensemble, genre: fiction, label: Ensemble, method: scorer, options: {scorer: ensemble}}
  # sumy's SumBasic has no row, because it trails these two on validation.
  - {id: sumy_lexrank, label: sumy LexRank, method: sumy, options: {name: lex_rank}}
  - {id: sumy_textrank, label: sumy TextRank, method: sumy, options: {name: text_rank}}
  - {id: lead_matched, genre: news, label: "Lead, as long", method: matched_lead}
  - {id: lead3, genre: news}
  - {id: paragraph_first, genre: fiction}
  - random
  - {id: human, genre: fiction, label: Human summaries, method: human}

  - {id: no_penalty, label: No penalty for faults, group: ablations, method: coverage, options: {goal: {fault_cost: 0}}}
  - {id: no_redundancy, label: Blind to redundancy, group: ablations, method: coverage, options: {goal: {saturates: false}}}
  - {id: no_pairs, label: No pairs, group: ablations, method: coverage, options: {goal: {pair_weight: 0}}}
  - {id: no_swaps, label: No swaps, group: ablations, method: coverage, options: {goal: {swaps: false}}}
  - {id: no_position, genre: news, label: No position, group: ablations, method: coverage, options: {constants: {decay: 0, trailing: 0}}}
  - {id: no_centrality, genre: news, label: No centrality, group: ablations, method: coverage, options: {constants: {centrality: 0}}}
  - {id: no_speech, genre: news, label: Quotations weigh the same, group: ablations, method: coverage, options: {constants: {speech: 0}}}
  - {id: no_word_weights, genre: news, label: All words weigh the same, group: ablations, method: coverage, options: {constants: {commonness: 0, voice: 0}}}
  - {id: no_table, genre: fiction, label: No table of terms, group: ablations, method: coverage, options: {learning: {has_table: false}}}
  - {id: no_names, genre: fiction, label: Blind to names, group: ablations, method: coverage, options: {learning: {sees_names: false}}}
claims:
  - {id: coverage_beats_lead3, by: ours, text: Coverage beats LEAD-3, first: coverage, second: lead3}
  - {id: coverage_beats_lead3_r2, by: ours, text: Coverage beats LEAD-3, first: coverage, second: lead3, measure: rouge2}
  - {id: coverage_beats_lead3_rl, by: ours, text: Coverage beats LEAD-3, first: coverage, second: lead3, measure: rougeL}
  - {id: gain_is_not_length, by: ours, text: Coverage beats a lead of its own length, first: coverage, second: lead_matched}
  - {id: coverage_beats_pacsum, by: ours, text: Coverage beats PacSum on tf-idf, first: coverage, second: pacsum_tfidf}
  - {id: coverage_beats_stas, by: ours, text: Coverage beats this profile's STAS, first: coverage, second: stas}
  - {id: coverage_beats_sumy, by: ours, text: Coverage beats sumy's methods, first: coverage, second: &sumy [sumy_lexrank, sumy_textrank], datasets: [cnndm, fiction]}
  - {id: coverage_beats_sumy_r2, by: ours, text: Coverage beats sumy's methods, first: coverage, second: *sumy, measure: rouge2, datasets: [cnndm, fiction]}
  - {id: stas_plus_beats_stas, by: ours, text: STAS+ beats STAS, first: stas_plus, second: stas}
  - {id: stas_plus_reaches_lead3, by: ours, text: LEAD-3 is no better than STAS+, first: lead3, second: stas_plus, expect: not_higher}
  - {id: learned_beats_coverage, by: ours, text: Learned rates beat the shipped ones, first: coverage_learned, second: coverage, datasets: [cnndm, fiction]}
  - {id: coverage_beats_ensemble, by: ours, text: Coverage beats the paper's ensemble, first: coverage, second: ensemble, datasets: [fiction]}
  - {id: coverage_beats_ensemble_r2, by: ours, text: Coverage beats the paper's ensemble, first: coverage, second: ensemble, measure: rouge2, datasets: [fiction]}
