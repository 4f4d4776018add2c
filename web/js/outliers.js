// Finds the ranks that are unlike the others.

/**
 * A value is odd when it lies far from the median, both for the spread of the rest and for its
 * own size. Of two values, only the larger can be odd.
 * @param {number[]} values @param {number} least a smaller difference is never odd
 */
export function findOutliers(values, least) {
  const median = lowerMedian(values);
  const spread = lowerMedian(values.map((value) => Math.abs(value - median)));
  const margin = Math.max(6 * spread, Math.abs(median) / 2, least);
  return { median, isOdd: (/** @type {number} */ value) => Math.abs(value - median) >= margin };
}

/** @param {number[]} values */
function lowerMedian(values) {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1] ?? 0;
}
