test('a few huge values do not make a far worse setting pass for as good', () => {
  const random = seeded(2);
  const { best, top, results } = evaluate(line(times(400, random)), { values: times(400, () => random() ** -2) });
  expect(results[0].rmse).toBeGreaterThan(1.2 * top.rmse);
  expect(best.rmse).toBeLessThanOrEqual(1.05 * top.rmse);
});
