// The markup of the jobs view. It is constant, and holds no user's text.

document.getElementById("jobs").innerHTML = `
<p id="jobs-error" class="card trouble" role="alert" hidden></p>
<p id="jobs-note" class="notice" role="status" hidden></p>

<div id="job-index" class="card" hidden>
  <div class="bar heading">
    <h2 id="jobs-title" tabindex="-1">Your jobs</h2>
    <input id="job-search" type="search" maxlength="200" autocomplete="off" spellcheck="false"
      aria-label="Search jobs by name or id" placeholder="Search by name or id">
  </div>
  <p id="no-jobs" class="empty" hidden>
    No jobs yet. Send one with <code>synthmill solve tasks.jsonl --server URL --name TEXT</code>.
  </p>
  <p id="no-matches" class="empty" role="status" hidden>No job matches.</p>
  <table id="job-list" hidden>
    <thead><tr><th>Job<th>State<th>Tasks run<th>Solved<th>Tests passed</thead>
    <tbody></tbody>
  </table>
  <div id="job-pages" class="pages"><a id="newer-jobs">Newer jobs</a><a id="older-jobs">Older jobs</a></div>
</div>

<p id="to-list" hidden><a id="all-jobs" href="#jobs">← All jobs</a></p>
<div id="job" hidden>
  <div class="card">
    <div class="bar heading">
      <div><h2 id="job-title" tabindex="-1"></h2><p id="job-facts" class="faint"></p></div>
      <div class="bar">
        <button id="download-results" class="primary">Download the results</button>
        <button id="stop-job">Stop</button>
        <button id="delete-job">Delete</button>
      </div>
    </div>
    <div id="job-summary">
      <dl id="job-figures"></dl>
      <figure>
        <svg id="plot" viewBox="0 0 400 150" role="img"></svg>
        <figcaption id="plot-caption"></figcaption>
      </figure>
    </div>
  </div>
  <div class="card">
    <h2 id="tasks-title" tabindex="-1">Tasks</h2>
    <div id="task-filters" class="bar" role="group" aria-label="Which tasks to show"></div>
    <p id="task-range" class="faint"></p>
    <table id="task-list">
      <thead><tr><th>Task<th>Status<th>Time<th>Tests passed<th>Program</thead>
      <tbody></tbody>
    </table>
    <div id="task-pages" class="pages">
      <a id="first-tasks">First</a><a id="earlier-tasks">Previous</a><a id="later-tasks">Next</a><a id="last-tasks">Last</a>
    </div>
  </div>
</div>
`;
