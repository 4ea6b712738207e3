// The score that the user will get, and the setting to use, in plain sentences. The terminal and the report say the same.
import { counted, formatCount } from '../core/counts.ts';
import type { Evaluation, LabelEvaluation, LabelScores, Setting, ValueScores } from '../learn/evaluation/types.ts';
import type { VoteRules } from '../learn/rules.ts';
import { shorten } from './html.ts';
import { FEWEST_TO_JUDGE, measureOf, outlookOf, rankingOf, type Scores, scoreIn } from './measure.ts';
import { type Context, formatDistance, formatNumber, formatPercent, formatSetting } from './words.ts';

/** From this share on, the queries that no distance was scored at are spoken of. */
const MANY_UNMATCHED = 0.05;
const NAMED_LABELS = 3;

/** The first sentence gives the score. */
function labelScores(evaluation: LabelEvaluation, rules: VoteRules): string[] {
  const outlook = outlookOf(evaluation);
  const [best, baseline] = [outlook.best, outlook.baseline] as LabelScores[];
  const rows = outlook.isExpected ? 'queries' : 'rows';
  const measure = measureOf(evaluation, rules);
  const [ours, theirs] = [best, baseline].map((scores) => scoreIn(scores, measure) ?? 0);
  const trivial = `always answering "${shorten(evaluation.baseline.label)}"`;
  const [answered, rightOfThose] = [best.coverage, best.accuracyWhenAnswered].map(formatPercent);
  const lead = (whom: string, verb: string, rest: string) =>
    outlook.isExpected
      ? `Expect about ${formatPercent(ours)} of the ${whom} to ${verb} ${rest}.`
      : `${formatPercent(ours)} of the ${whom} ${verb === 'be' ? 'are' : verb} ${rest}.`;

  if (best.coverage === 0) return [`None of the ${rows} ${outlook.isExpected ? 'can expect' : 'gets'} an answer.`];
  if (measure === 'accuracyWhenAnswered') {
    return [
      lead('answers', 'be', `right, and ${answered} of the ${rows} ${outlook.isExpected ? 'to ' : ''}get one`),
      `That makes ${formatPercent(best.accuracy)} of all the ${rows} right, against ${formatPercent(theirs)} for ${trivial}.`,
    ];
  }
  const isBalanced = measure === 'balancedAccuracy';
  const isClear = isBalanced ? ours - theirs > best.accuracy - best.interval[0] : best.interval[0] > theirs;
  const comparison = isClear ? 'beats' : ours > theirs ? 'is not clearly better than' : 'is no better than';
  const [low, high] = best.interval.map(formatPercent);
  return [
    lead(rows, 'get', `the right label${isBalanced ? ', when every label counts equally' : ''}`),
    !isBalanced && !outlook.isExpected && `Allowing for chance, that is ${low} to ${high}.`,
    `That ${comparison} ${trivial}, which ${isBalanced ? 'scores' : 'is right for'} ${formatPercent(theirs)}.`,
    isBalanced &&
      `When every row counts equally, the two score ${formatPercent(best.accuracy)} and ${formatPercent(baseline.accuracy)}.`,
    best.coverage < 1 && `${answered} of the ${rows} get an answer, and ${rightOfThose} of those are right.`,
  ].filter((sentence) => sentence !== false);
}

function valueScores(evaluation: Evaluation & { kind: 'values' }): string[] {
  const outlook = outlookOf(evaluation);
  const [best, baseline] = [outlook.best, outlook.baseline] as ValueScores[];
  if (best.mae === null) return ['None of the queries can expect an answer.'];
  const [ours, theirs] = [best, baseline].map(({ mae }) => formatNumber(mae));
  const trivial = `answering the mean, ${formatNumber(evaluation.baseline.value)}`;
  const lead = outlook.isExpected
    ? `Expect the estimates for the queries to be off by about ${ours} on average.`
    : `The estimates are off by ${ours} on average.`;
  const rmse = `When large misses count for more (RMSE), the two are off by ${formatNumber(best.rmse)} and ${formatNumber(baseline.rmse)}.`;
  if (best.coverage < 1) {
    return [
      lead,
      `That is for the ${formatPercent(best.coverage)} that get one. Always ${trivial}, is off by ${theirs} over all of them.`,
      rmse,
    ];
  }
  return [
    lead,
    `That ${best.mae < (baseline.mae ?? 0) ? 'beats' : 'is no better than'} always ${trivial}, which is off by ${theirs}.`,
    rmse,
  ];
}

function describeSetting({ k, weights }: Setting, kind: Evaluation['kind']): string {
  if (k === 1) return `copy the ${kind === 'labels' ? 'label' : 'value'} of the nearest place`;
  const say = { uniform: 'each counts the same', distance: 'nearer ones count for more' };
  const how = say[weights as keyof typeof say] ?? 'nearer ones count for far more';
  return `the ${k} nearest places ${kind === 'labels' ? 'vote' : 'are averaged'}, and ${how}`;
}

/** The figure that settings were ranked by. */
function rankingScore(scores: Scores, { classWeights, minConfidence }: VoteRules): string {
  if ('rmse' in scores) return `RMSE ${formatNumber(scores.rmse)}`;
  if (classWeights === 'balanced') return formatPercent(scores.balancedAccuracy);
  if (!minConfidence) return formatPercent(scores.accuracy);
  return `${formatPercent(scores.accuracyWhenAnswered)} right, ${formatPercent(scores.coverage)} answered`;
}

function advice(evaluation: Evaluation, rules: VoteRules): string[] {
  const { best, top, results } = rankingOf(evaluation);
  const sentences = [`Use ${formatSetting(best)}: ${describeSetting(best, evaluation.kind)}.`];
  if (best.k > results[0].k && best.k === results[results.length - 1].k) {
    sentences.push('That is the largest k that was tried, so a larger one may do better.');
  }
  if (rules.minConfidence) {
    sentences.push(`In choosing it, no answer counted as ${formatNumber(1 - rules.minConfidence)} of a mistake.`);
  }
  if (top !== best) {
    const score = rankingScore(top, rules);
    const where = evaluation.scheme === 'test' ? ' on the test rows' : '';
    sentences.push(
      `The top score${where} is at ${formatSetting(top)} (${score}), but the data can't tell the two apart.`,
    );
  }
  return sentences;
}

function labelCautions({ labels }: LabelEvaluation, { classWeights }: VoteRules): string[] {
  function list(some: typeof labels): string {
    const named = some.slice(0, NAMED_LABELS).map(({ label, rows }) => `"${shorten(label)}" (${counted(rows)})`);
    return (
      named.join(', ') + (some.length > named.length ? ` and ${formatCount(some.length - named.length)} more` : '')
    );
  }
  const lost = labels.filter(({ rows, recall }) => rows >= FEWEST_TO_JUDGE && recall === 0);
  const rare = labels.filter(({ rows }) => rows > 0 && rows < FEWEST_TO_JUDGE);
  const sway = classWeights === 'balanced' ? ' A rare label counts as much as any, so a few rows sway this score.' : '';
  return [
    ...(lost.length > 0 ? [`No row was right for ${list(lost)}.`] : []),
    ...(rare.length > 0 ? [`There are too few rows to judge ${list(rare)}.${sway}`] : []),
  ];
}

/** Says so if many queries lie beyond any distance that could be scored at. */
export function unmatchedWarning({ queries }: Evaluation): string | undefined {
  const { unmatched = 0 } = queries ?? {};
  if (unmatched < MANY_UNMATCHED) return undefined;
  return `${formatPercent(unmatched)} of the queries lie far beyond any distance that could be tested, so expect worse for those.`;
}

/** In paragraphs: the score, the setting, and any cautions. */
export function verdictParagraphs(evaluation: Evaluation, rules: VoteRules = {}): string[][] {
  const { kind, unanswered } = evaluation;
  if (rankingOf(evaluation).results.every(({ coverage }) => coverage === 0)) {
    const why = unanswered === evaluation.rows ? 'No row had a neighbor left' : 'No row would get an answer';
    return [[`${why}, so no setting can be recommended.`]];
  }
  const [lead, ...rest] = evaluation.kind === 'labels' ? labelScores(evaluation, rules) : valueScores(evaluation);
  const fate = kind === 'labels' ? 'No answer is never counted as right' : 'The errors cover only the others';
  const cautions = [
    ...(unanswered > 0 ? [`${counted(unanswered)} had no neighbor left. ${fate}.`] : []),
    ...(evaluation.kind === 'labels' ? labelCautions(evaluation, rules) : []),
  ];
  const scores = [lead, ...rest, unmatchedWarning(evaluation) ?? []].flat();
  return [scores, advice(evaluation, rules), cautions].filter((sentences) => sentences.length > 0);
}

export const verdict = (evaluation: Evaluation, rules?: VoteRules) => verdictParagraphs(evaluation, rules).flat();

/** The range at which the known rows were scored, beside that of the queries. Undefined if no row had a neighbor. */
export function describeRange(evaluation: Evaluation, context: Context): string | undefined {
  const { distances, queries, best, scheme } = evaluation;
  if (distances === null) return undefined;
  const format = (distance: number) => formatDistance(distance, context.unit);
  const rows = scheme === 'test' ? 'test rows' : 'known rows';
  const earned = `Half the ${rows} were predicted from a place within ${format(distances.median)}, and nine in ten from one within ${format(distances.p90)}.`;
  if (!queries) return `${earned} The score may not hold for points that lie farther from a known place.`;
  const far = queries.isShorter
    ? `, but ${formatPercent(queries.beyond)} have none within ${format(distances.p90)}`
    : '';
  const both = `${earned} Half the queries have one within ${format(queries.distances.median)}${far}.`;
  if (!queries.expected) {
    return queries.isShorter
      ? `The score was earned at shorter range than it will be used at, so expect worse. ${both}`
      : both;
  }
  const measure = measureOf(evaluation, context);
  const score = scoreIn(best, measure);
  const counting = measure === 'balancedAccuracy' ? ' when every label counts equally' : '';
  const own =
    evaluation.kind === 'labels' ? `score ${formatPercent(score)}${counting}` : `are off by ${formatNumber(score)}`;
  const caution = queries.isShorter ? ', but that was earned at shorter range than it will be used at' : '';
  return `${both} The ${rows} themselves ${own}${caution}. The expected score allows for the queries' distances. It is an average over the map, so queries that lie in only a few areas may do much better or worse.`;
}
