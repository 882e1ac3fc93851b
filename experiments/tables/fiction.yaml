title: "Fiction: sentence scorers and selectors"
source: Holmdahl, Farhangi and Tan, §4.5, §4.6.4, §6.2 and §7.1
kind: fiction
datasets: [fiction]
baseline: paragraph_first
ours: ensemble
notes:
  - >-
    The published scores are of other stories, by a ROUGE variant that the paper does not name. Their
    size suggests ROUGE-2, so the claims use that, and published differences are × 100.
  - >-
    References are pooled. A human summary is scored against the story's others and has no word
    limit. The oracle reads the references. STAS is not in this paper.
  - >-
    Euclidean K-means tends to put most of a story in one cluster, which leaves the choice to the
    selector's penalties. Backtracking and beam search choose as many sentences as greedy did, among
    its picks and the best-scoring others, so the three differ little.
rows:
  - {id: textrank, label: TextRank, method: scorer, options: {scorer: textrank}, published_score: 0.041813}
  - {id: verb, label: Verbs, method: scorer, options: {scorer: verb}, published_score: 0.023519}
  - {id: noun_adjective, label: Nouns and adjectives, method: scorer, options: {scorer: noun_adjective}, published_score: 0.018195}
  - {id: kmeans, label: K-means, method: scorer, options: {scorer: kmeans}, published_score: 0.020723}
  - {id: kmeans_angular, label: Angular K-means, method: scorer, options: {scorer: kmeans_angular}, published_score: 0.020723}
  - {id: svr, label: SVR, method: scorer, options: {scorer: svr}}
  - {id: multinomial_nb, label: Multinomial naive Bayes, method: scorer, options: {scorer: multinomial_nb}, published_score: 0.034535}
  - {id: ensemble, label: Ensemble, method: scorer, options: {scorer: ensemble}, published_score: 0.044451}
  - {id: stas, label: STAS over windows, method: stas}
  - {id: paragraph_first, label: Paragraph openings, method: paragraph_first, published_score: 0.019}
  - {id: random, label: random, method: random}
  - {id: human, label: Human summaries, method: human, published_score: 0.185}
  - {id: oracle, label: Extractive oracle, method: oracle}

  - {id: textrank_tuned, label: TextRank, group: tuned, method: scorer, options: {scorer: textrank, tuned: true}}
  - {id: verb_tuned, label: Verbs, group: tuned, method: scorer, options: {scorer: verb, tuned: true}}
  - {id: noun_adjective_tuned, label: Nouns and adjectives, group: tuned, method: scorer, options: {scorer: noun_adjective, tuned: true}}
  - {id: kmeans_tuned, label: K-means, group: tuned, method: scorer, options: {scorer: kmeans, tuned: true}}
  - {id: kmeans_angular_tuned, label: Angular K-means, group: tuned, method: scorer, options: {scorer: kmeans_angular, tuned: true}}
  - {id: svr_tuned, label: SVR, group: tuned, method: scorer, options: {scorer: svr, tuned: true}}
  - {id: multinomial_nb_tuned, label: Multinomial naive Bayes, group: tuned, method: scorer, options: {scorer: multinomial_nb, tuned: true}}
  - {id: ensemble_tuned, label: Ensemble, group: tuned, method: scorer, options: {scorer: ensemble, tuned: true}}
  - {id: stas_tuned, label: STAS over windows, group: tuned, method: stas, options: {tuned: true}}

  - {id: greedy, label: Greedy, group: selectors, method: scorer, options: {selector: greedy}}
  - {id: backtracking, label: Backtracking, group: selectors, method: scorer, options: {selector: backtracking}}
  - {id: beam, label: Beam search, group: selectors, method: scorer, options: {selector: beam}}
published:
  svr: {error: 0.018, variance: 0.023}
  features:  # P(feature | summary), P(feature | story)
    no_noun: [0.0412, 0.1408]
    rare_verb: [0.7871, 0.6323]
    proper_noun: [0.46, 0.3308]
    over_2_verbs: [0.5865, 0.3816]
    question: [0.0098, 0.07]
claims:
  - id: ensemble_is_best
    text: The ensemble is best
    first: ensemble
    second: [textrank, verb, noun_adjective, kmeans, kmeans_angular, svr, multinomial_nb]
    measure: rouge2
  - id: ensemble_beats_baseline
    text: The ensemble beats paragraph openings
    first: ensemble
    second: paragraph_first
    measure: rouge2
  - id: baseline_beats_random
    text: Paragraph openings beat random
    first: paragraph_first
    second: random
    measure: rouge2
  - id: textrank_is_best_single
    text: TextRank is the best single scorer
    first: textrank
    second: [verb, noun_adjective, kmeans, kmeans_angular, svr, multinomial_nb]
    measure: rouge2
  - {id: greedy_beats_beam, text: Greedy beats beam search, first: greedy, second: beam, measure: rouge2}
  - id: svr_predicts_nothing
    text: SVR has next to no predictive power (R² under 0.25)
    first: svr
    second: []
    measure: r2
    expect: not_higher
    margin: 0.25  # the paper draws its conclusion from 0.22
  - id: kmeans_alike
    text: The two K-means score alike
    first: kmeans_angular
    second: kmeans
    measure: rouge2
    expect: same
  - id: humans_far_ahead
    text: Humans are far ahead (over 2 points)
    first: human
    second: ensemble
    measure: rouge2
    expect: far_higher
    margin: 2.0
