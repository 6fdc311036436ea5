function line = msgl_answer(request)
% MSGL_ANSWER  One case's answer, as a line of JSON. Call your own solver here.

  in = request.inputs;
  try
    if ~strcmp(request.stage, 'beta')
      error('msgl:unsupported', 'only the stage beta is offered');
    end
    beta = msgl_solve(in.laplacian, in.signal, in.degree, in.mu, in.nullity, in.equation, in.box);
    % jsonencode would keep only 15 decimals, and write 1e-16 as 0.
    digits = regexprep(sprintf('%.17g,', beta), {'-?(NaN|Inf)', ',$'}, {'null', ''});
    line = sprintf('{"id": "%s", "value": [%s]}', request.id, digits);
  catch failure
    kind = 'error';
    if any(strcmp(failure.identifier, {'msgl:refused', 'msgl:unsupported'}))
      kind = failure.identifier(6:end);
    end
    line = jsonencode(struct('id', request.id, kind, failure.message));
  end
end
