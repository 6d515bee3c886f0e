// The markup of the jobs view. It is constant, and holds no user's text.

document.getElementById("jobs").innerHTML = `
<div class="card">
  <p id="no-jobs" hidden>No jobs yet. Send one with <code>synthmill solve tasks.jsonl --server URL</code>.</p>
  <div class="scroll">
    <table id="job-list">
      <thead><tr><th>Job<th>State<th>Progress<th>Solved<th>Tests passed<th>Median time</thead>
      <tbody></tbody>
    </table>
  </div>
  <button id="older-jobs" hidden>Older jobs</button>
</div>
<div id="job" class="card" hidden>
  <h2 id="job-title"></h2>
  <figure>
    <svg id="plot" viewBox="0 0 480 220" role="img"></svg>
    <figcaption id="plot-caption"></figcaption>
  </figure>
  <div class="scroll">
    <table id="task-list">
      <thead><tr><th>Task<th>Status<th>Time<th>Program</thead>
      <tbody></tbody>
    </table>
  </div>
  <button id="more-tasks" hidden>More tasks</button>
</div>
`;
