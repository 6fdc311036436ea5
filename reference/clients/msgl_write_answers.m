function msgl_write_answers(vectors, answers)
% MSGL_WRITE_ANSWERS  Answer the cases of an exported .mat file, and write them as JSON.
%
%   msgl_write_answers('beta.mat', 'answers.json')
%
%   Then run: msgl-cvx conform --answers answers.json

  stored = load(vectors);
  solvable = cellfun(@(c) ~isfield(c.expected, 'refusal'), stored.cases);
  lines = cellfun(@msgl_answer, stored.cases(solvable), 'UniformOutput', false);
  file = fopen(answers, 'w');
  fprintf(file, '{"format_version": 1, "answers": [\n%s\n]}\n', strjoin(lines', sprintf(',\n')));
  fclose(file);
end
